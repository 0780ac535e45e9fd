package chaos

import (
	"cmp"
	"slices"
	"time"
)

func (j *judge) onePrimary() {
	for _, state := range j.Flags {
		if len(state.Ready) < 2 {
			continue
		}
		recently := func(effect Effect, site string) bool { return j.struck(effect, site, state.At.Add(-j.Lease), state.At) }
		ofAReadySite := func(effect Effect) bool {
			return slices.ContainsFunc(state.Ready, func(site string) bool { return recently(effect, site) })
		}
		excuse := cmp.Or(
			JustPromoted.onlyIf(ofAReadySite(Promotes)),
			NewElector.onlyIf(recently(EmptiesRedis, anySite) && ofAReadySite(StartsElector) &&
				(ofAReadySite(CutsOff) || ofAReadySite(StopsElector))))
		j.find(OnePrimary, excuse, state.At, "%v were ready at once", state.Ready)
	}
}

// steady lets the role move only for a fault of the primary's own, or a promotion.
func (j *judge) steady() {
	var primary string
	var downSince time.Time
	mayLeave := func(at time.Time) bool {
		from := downSince.Add(-j.Lease)
		return j.struck(CutsOff, primary, from, at) || j.struck(StopsElector, primary, from, at) ||
			j.struck(Promotes, anySite, from, at)
	}
	for _, state := range j.Flags {
		if slices.Contains(state.Ready, primary) {
			downSince = time.Time{}
			continue
		}
		if downSince.IsZero() {
			downSince = state.At
		}
		switch {
		case len(state.Ready) > 0:
			if primary != "" {
				j.verdict.Handovers++
				if !mayLeave(state.At) {
					j.find(Steady, noExcuse, state.At, "the role moved from the healthy %s to %v", primary, state.Ready)
				}
			}
			primary, downSince = state.Ready[0], time.Time{}
		case primary != "" && !mayLeave(state.At):
			excuse := Outage.onlyIf(j.struck(InterruptsRedis, anySite, state.At.Add(-j.Lease), state.At))
			j.find(Steady, excuse, state.At, "the flag of the healthy %s went down", primary)
		}
	}
}
