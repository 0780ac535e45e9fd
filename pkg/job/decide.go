package job

import (
	"cmp"
	"slices"
	"time"

	"github.com/cronha/cronha/pkg/store"
)

// action is what a call does next.
type action int

const (
	start action = iota
	wait
	watch // wait, and find out whether the lock's holder is alive
	skipQuietly
	skipWithWarning
	fail
	refuse // the call could never work: bad usage
)

type decision struct {
	action action
	reason string
}

// sameFiring is how far apart two sites' crons may fire for one nameless run.
const sameFiring = 30 * time.Second

// situation is all that a call knows after a claim that was not granted.
type situation struct {
	Options
	store.Facts
	nonce store.Nonce

	age         time.Duration // since the call started
	stoodBy     bool          // at some claim it was not eligible
	standbyOver bool
	electorDue  bool // an elector of this site would have registered by now
	holderLived bool // the holder that it watched has renewed or reported since
}

// decide holds every rule on whether a run starts, skips, waits or fails.
func decide(s situation) decision {
	attempt := s.earlierAttempt()
	retrying := s.isRetry()
	switch {
	case s.SiteIsPod && !s.Anywhere && !s.Eligible && !s.HasElector:
		if !s.electorDue {
			return decision{wait, "no elector has this pod's id yet"}
		}
		return decision{refuse, "this pod can never be primary, since no elector has its id: set id (CRONHA_ID) to that of the site's electors"}

	// A run is done once, and a skip never hides this site's own failure.
	case attempt != nil && attempt.State == store.Success:
		return decision{skipQuietly, "this run has succeeded"}
	case attempt != nil && attempt.State == store.Running && (retrying || s.Tick != "" && attempt.Site == s.Site):
		return decision{wait, "an attempt at this run is under way"}
	case retrying && s.Retry == Never && attempt.Nonce != s.nonce:
		return decision{fail, "this run has failed here, and --retry is never"}
	case retrying && !s.Eligible && (s.Primary != "" || s.standbyOver) && !s.Wait:
		return decision{fail, "this run has failed here, and this site is no longer primary"}
	case !retrying && s.startedElsewhere():
		return decision{skipQuietly, "another site has started this run"}

	// One job per lock key.
	case s.Foreign || s.Holder != nil || s.holderLived && attempt == nil:
		return s.lockIsHeld()

	// Only the primary runs jobs, and a standby covers for it.
	case !s.Eligible:
		return s.standBy()

	case s.Holdback > 0:
		return decision{wait, "Redis may have forgotten a running job"}
	}
	return decision{start, "the lock is free"}
}

func (s situation) lockIsHeld() decision {
	switch {
	case s.Wait:
		return decision{wait, "the lock is held"}
	case !s.Foreign && !s.holderLived:
		return decision{watch, "the lock is held, perhaps by a run that has died"}
	case s.isRetry():
		return decision{fail, "this run has failed here, and another holds the lock"}
	case s.Foreign || s.holderIsThisRun():
		return decision{skipQuietly, "this run holds the lock"}
	}
	return decision{skipWithWarning, "skipped: an earlier run still holds the lock"}
}

func (s situation) standBy() decision {
	switch {
	case s.Wait || !s.standbyOver:
		return decision{wait, "standing by"}
	case s.Anywhere:
		return decision{fail, "the job did not run: this site is drained, and no other has started it"}
	case s.Primary == "":
		return decision{fail, "the job did not run: no site is primary; is cronha elect running?"}
	case s.Tick != "":
		return decision{fail, "the job did not run: this site is not primary, and no site has started the tick"}
	}
	return decision{skipWithWarning, "skipped: this site is not primary, and has not seen the primary start the job"}
}

// earlierAttempt is the latest start that was this same run, by its tick or the minimum delay.
func (s situation) earlierAttempt() *store.Run {
	if s.Ticked == nil && s.MinDelay > 0 && s.startedWithin(s.MinDelay) {
		return s.latest()
	}
	return s.Ticked
}

func (s situation) isRetry() bool {
	attempt := s.earlierAttempt()
	return attempt != nil && slices.Contains(attempt.Failures(), s.Site)
}

// startedElsewhere tells whether this run is another site's, with nothing left for this one to do.
func (s situation) startedElsewhere() bool {
	if attempt := s.earlierAttempt(); attempt != nil {
		mayTakeOver := s.Retry == AnySite && (s.Eligible || s.Wait)
		return attempt.Site != s.Site && !mayTakeOver
	}
	return s.isNameless() && !s.Wait && s.startedWithin(s.lookback()) && s.latest().Site != s.Site
}

func (s situation) holderIsThisRun() bool {
	if attempt := s.earlierAttempt(); attempt != nil {
		return attempt.State == store.Running
	}
	return s.isNameless() && s.startedWithin(sameFiring) && s.latest().Site != s.Site
}

// lookback is how long before its own start a call counts another start as this
// run. For the primary, a nameless call is a run of its own.
func (s situation) lookback() time.Duration {
	if s.isNameless() && (s.stoodBy || s.Anywhere) {
		return sameFiring
	}
	return s.MinDelay
}

func (s situation) latest() *store.Run { return cmp.Or(s.Holder, s.Last) }

// startedWithin tells whether the latest run started since span before this call did.
func (s situation) startedWithin(span time.Duration) bool {
	latest := s.latest()
	return latest != nil && latest.Started > s.Now.Add(-s.age-span)
}
