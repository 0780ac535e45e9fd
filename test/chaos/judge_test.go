package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
	"github.com/cronha/cronha/test/harness/journal"
)

// at is a time in seconds. The lease in these stories is 2 s.
func at(seconds float64) time.Time {
	return time.Unix(1_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

type step func(*Evidence)

func ready(when float64, sites ...string) step {
	return func(e *Evidence) { e.Flags = append(e.Flags, harness.FlagState{At: at(when), Ready: sites}) }
}

func struck(site string, from, to float64, effects ...Effect) step {
	return func(e *Evidence) {
		e.Faults = append(e.Faults, Fault{Site: site, Effects: effects, From: at(from), To: at(to)})
	}
}

func lostWrites(since, when float64) step {
	return func(e *Evidence) {
		e.Faults = append(e.Faults, Fault{Effects: []Effect{LosesWrites}, From: at(when), To: at(when), LostSince: at(since)})
	}
}

func called(site, tick string, when float64, code int, stderr string) step {
	return func(e *Evidence) {
		result := harness.Result{Code: code, Stderr: stderr, Started: at(when), Ended: at(when + 1)}
		e.Calls = append(e.Calls, Call{Key: "k", Tick: tick, Site: site, Result: result})
	}
}

// ran is a call whose job ran and gave it its code. A negative code killed both.
func ran(site, tick string, when float64, code int) step {
	return func(e *Evidence) {
		called(site, tick, when, code, "")(e)
		run := journal.Run{
			ID: fmt.Sprint(len(e.Runs)), Key: "k", Tick: tick, Site: site,
			Token: uint64(len(e.Runs) + 1), Started: at(when + 0.1),
		}
		if code >= 0 {
			run.Ended, run.Code = at(when+0.9), code
		}
		e.Runs = append(e.Runs, run)
	}
}

func besideTheFirst(e *Evidence) { e.Runs[len(e.Runs)-1].Beside = []string{"0"} }
func strictly(e *Evidence)       { e.StrictKeys = []string{"k"} }
func withTheFirstToken(e *Evidence) {
	e.Runs[len(e.Runs)-1].Token = 1
}

func logged(line string) step {
	return func(e *Evidence) { e.ElectorLog = append(e.ElectorLog, line) }
}

func TestJudge(t *testing.T) {
	type finding struct {
		promise Promise
		excuse  Limit
	}
	twoPrimaries := []step{ready(0, "a"), ready(10, "a", "b")}
	overlap := []step{ran("a", "t1", 10, 0), ran("b", "t2", 14, 0), besideTheFirst}
	repeat := []step{ran("a", "t1", 10, 0), ran("b", "t1", 14, 0)}
	hidden := []step{ran("a", "t1", 10, 3), called("a", "t1", 14, SkipCode, "")}
	handover := []step{ready(0, "a"), ready(10), ready(15, "b")}
	with := func(story []step, more ...step) []step { return slices.Concat(story, more) }

	for name, c := range map[string]struct {
		story []step
		want  []finding
	}{
		"a quiet day": {[]step{ready(0), ready(1, "a"), ran("a", "t1", 2, 0), called("b", "t1", 2, SkipCode, "")}, nil},

		"two primaries":                    {twoPrimaries, []finding{{OnePrimary, noExcuse}}},
		"two primaries in a partition":     {with(twoPrimaries, struck("a", 8, 12, CutsOff)), []finding{{OnePrimary, noExcuse}}},
		"two primaries after promote":      {with(twoPrimaries, struck("b", 9.9, 10, Promotes)), []finding{{OnePrimary, JustPromoted}}},
		"two primaries long after promote": {with(twoPrimaries, struck("b", 5, 5, Promotes)), []finding{{OnePrimary, noExcuse}}},
		"two primaries on an empty Redis": {
			with(twoPrimaries, struck("", 9, 9, EmptiesRedis), struck("a", 9, 12, CutsOff)), []finding{{OnePrimary, noExcuse}},
		},
		"two primaries, one a new elector on an empty Redis": {
			with(twoPrimaries, struck("", 9, 9, EmptiesRedis), struck("a", 9, 12, CutsOff), struck("b", 9, 9, StartsElector)),
			[]finding{{OnePrimary, NewElector}},
		},

		"overlap":                           {overlap, []finding{{NoOverlap, noExcuse}}},
		"overlap in an outage":              {with(overlap, struck("", 11, 14, InterruptsRedis), lostWrites(0, 11)), []finding{{NoOverlap, noExcuse}}},
		"overlap with a cut-off holder":     {with(overlap, struck("a", 11, 15, CutsOff)), []finding{{NoOverlap, HolderCutOff}}},
		"overlap with a strict one":         {with(overlap, struck("a", 11, 15, CutsOff), strictly), []finding{{NoOverlap, noExcuse}}},
		"overlap with another site cut off": {with(overlap, struck("b", 11, 13, CutsOff)), []finding{{NoOverlap, noExcuse}}},
		"overlap long after a cut":          {with(overlap, struck("a", 1, 5, CutsOff)), []finding{{NoOverlap, noExcuse}}},
		"overlap before a cut":              {with(overlap, struck("a", 15, 18, CutsOff)), []finding{{NoOverlap, noExcuse}}},
		"overlap with a frozen wrapper":     {with(overlap, struck("a", 11, 15, FreezesWrappers), strictly), []finding{{NoOverlap, FrozenWrapper}}},
		"a token given twice": {
			[]step{ran("a", "t1", 10, 0), ran("a", "t2", 14, 0), withTheFirstToken, struck("a", 11, 15, FreezesWrappers)},
			[]finding{{NoOverlap, noExcuse}},
		},

		"repeat":                             {repeat, []finding{{NoRepeat, noExcuse}}},
		"repeat on the same site":            {[]step{ran("a", "t1", 10, 0), ran("a", "t1", 14, 0)}, []finding{{NoRepeat, noExcuse}}},
		"repeat after lost writes":           {with(repeat, lostWrites(9, 12)), []finding{{NoRepeat, LostWrites}}},
		"repeat after later writes are lost": {with(repeat, lostWrites(12, 13)), []finding{{NoRepeat, noExcuse}}},
		"repeat after an earlier loss":       {with(repeat, lostWrites(0, 5)), []finding{{NoRepeat, noExcuse}}},
		"repeat before a loss":               {with(repeat, lostWrites(0, 20)), []finding{{NoRepeat, noExcuse}}},
		"retry":                              {[]step{ran("a", "t1", 10, 3), ran("a", "t1", 14, 0)}, nil},
		"retry on another site":              {[]step{ran("a", "t1", 10, 3), ran("b", "t1", 14, 0)}, []finding{{NoRepeat, noExcuse}}},

		"silent miss":                    {[]step{called("a", "t1", 1, SkipCode, ""), lostWrites(0, 1)}, []finding{{NoSilentMiss, noExcuse}}},
		"miss with a warning":            {[]step{called("a", "t1", 1, SkipCode, ""), called("b", "t1", 1, SkipCode, "overrun")}, nil},
		"miss with a failure":            {[]step{called("a", "t1", 1, 125, "")}, nil},
		"exit 0 without a run":           {[]step{ran("a", "t1", 1, 0), called("b", "t1", 1, 0, "")}, []finding{{NoSilentMiss, noExcuse}}},
		"skip that hides failure":        {hidden, []finding{{NoSilentMiss, noExcuse}}},
		"skip of a lost failure":         {with(hidden, lostWrites(9, 12)), []finding{{NoSilentMiss, LostWrites}}},
		"lost run, logged":               {[]step{ran("a", "t1", 1, -9), logged("run lost tick=t1")}, nil},
		"lost run, not logged":           {[]step{ran("a", "t1", 1, -9), logged("run lost tick=t2")}, []finding{{NoSilentMiss, noExcuse}}},
		"lost run, forgotten long after": {[]step{ran("a", "t1", 1, -9), lostWrites(0, 14)}, []finding{{NoSilentMiss, noExcuse}}},
		"lost run, forgotten after an outage": {
			[]step{ran("a", "t1", 1, -9), struck("", 3, 12, InterruptsRedis), lostWrites(0, 14)}, []finding{{NoSilentMiss, LostWrites}},
		},

		"orphan": {
			[]step{ran("a", "t1", 1, -9), logged("lost t1"), func(e *Evidence) { e.Calls[0].Orphaned = true }},
			[]finding{{NoOrphan, noExcuse}},
		},

		"handover from a killed elector": {with(handover, struck("a", 8, 12, StopsElector)), nil},
		"handover after promote":         {[]step{ready(0, "a"), ready(10, "b"), struck("b", 9.9, 10, Promotes)}, nil},
		"handover for no reason":         {[]step{ready(0, "a"), ready(10, "b")}, []finding{{Steady, noExcuse}}},
		"handover for a standby's fault": {with(handover, struck("c", 8, 12, CutsOff)), []finding{{Steady, noExcuse}, {Steady, noExcuse}}},
		"handover in an outage":          {with(handover, struck("", 8, 14, InterruptsRedis)), []finding{{Steady, noExcuse}, {Steady, Outage}}},
		"flag down in an outage": {
			[]step{ready(0, "a"), ready(10), ready(15, "a"), struck("", 8, 14, InterruptsRedis)}, []finding{{Steady, Outage}},
		},
		"flag down with one Sentinel": {[]step{ready(0, "a"), ready(10), ready(15, "a"), struck("", 8, 14)}, []finding{{Steady, noExcuse}}},
	} {
		t.Run(name, func(t *testing.T) {
			e := &Evidence{Lease: 2 * time.Second}
			for _, add := range c.story {
				add(e)
			}
			verdict := Judge(e)
			var got []finding
			for _, f := range slices.Concat(verdict.Violations, verdict.Excused) {
				got = append(got, finding{f.Promise, f.Excuse})
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
