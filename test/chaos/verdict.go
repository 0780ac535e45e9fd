package chaos

import (
	"fmt"
	"time"
)

// Promise is one of cronha's six.
type Promise string

// The promises, as the documentation numbers them.
const (
	OnePrimary   Promise = "P1 one primary"
	NoOverlap    Promise = "P2 no overlap"
	NoRepeat     Promise = "P3 no repeat"
	NoSilentMiss Promise = "P4 no silent miss"
	NoOrphan     Promise = "P5 no orphan"
	Steady       Promise = "P6 steady"
)

// Limit is a stated limit of a promise.
type Limit string

// The limits. Nothing else is an excuse.
const (
	noExcuse Limit = ""

	JustPromoted  Limit = "the moment after promote"
	NewElector    Limit = "a new elector on a just-emptied Redis while the old primary is cut off"
	HolderCutOff  Limit = "a holder that is not strict and alone cannot reach Redis"
	FrozenWrapper Limit = "a frozen wrapper"
	LostWrites    Limit = "writes that Redis itself lost"
	Outage        Limit = "the flag is down during an outage"
)

// Finding is a moment at which a promise did not hold.
type Finding struct {
	Promise Promise
	Excuse  Limit // empty for a violation
	At      time.Time
	Detail  string
}

// Verdict is what Judge found.
type Verdict struct {
	Violations, Excused []Finding
	// Ticks counts the scheduled runs; of those, Ran started somewhere, and
	// Announced started nowhere but made a wrapper warn or fail.
	Ticks, Ran, Announced int
	Handovers             int
}

// Judge holds the evidence against the six promises.
func Judge(e *Evidence) Verdict {
	j := &judge{Evidence: e}
	j.onePrimary()
	j.steady()
	j.noOverlap()
	j.growingTokens()
	for _, t := range e.ticks() {
		j.noRepeat(t)
		j.noSilentMiss(t)
		j.noFalseSuccess(t)
		j.killedWrappers(t)
	}
	return j.verdict
}

type judge struct {
	*Evidence
	verdict Verdict
}

func (j *judge) find(promise Promise, excuse Limit, at time.Time, format string, args ...any) {
	finding := Finding{promise, excuse, at, fmt.Sprintf(format, args...)}
	if excuse == noExcuse {
		j.verdict.Violations = append(j.verdict.Violations, finding)
	} else {
		j.verdict.Excused = append(j.verdict.Excused, finding)
	}
}

func (l Limit) onlyIf(applies bool) Limit {
	if applies {
		return l
	}
	return noExcuse
}
