package job

import (
	"context"
	"math"
	"time"

	"github.com/cronha/cronha/pkg/exit"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

const (
	// firstPause doubles from here, since a live holder answers a ping within milliseconds.
	firstPause = 2 * time.Millisecond
	// replyGrace lets a claim that is under way at a signal come back, so that its lock can be released.
	replyGrace = 250 * time.Millisecond
	// startGrace is the primary's time to start the job once nothing is in its way.
	startGrace = time.Second
	// electorGrace is a sidecar's time to register, if it starts with its job.
	electorGrace = time.Second
)

// grant is a won lock.
type grant struct {
	run store.Run
	// asked is when the winning claim was sent, and so when its lease began.
	asked time.Time
}

// admission is the loop around decide: it claims, waits and claims again.
type admission struct {
	situation
	store *store.Store
	log   *logging.Logger

	began           time.Time
	inTouchSince    time.Time // zero while Redis does not answer
	sawOutage       bool
	obstructedUntil time.Time // when the primary can have started the job at the earliest
	claim           store.Claim
	// The holder under watch, and when its lock was first seen to expire.
	watched        store.Token
	watchedExpires store.Instant
}

func newAdmission(s *store.Store, options Options, began time.Time, log *logging.Logger) *admission {
	nonce := store.NewNonce()
	return &admission{
		situation: situation{Options: options, nonce: nonce},
		store:     s, log: log, began: began,
		claim: store.Claim{Anywhere: options.Anywhere, Run: store.Run{
			Nonce: nonce, Site: options.Site, Tick: options.Tick,
			Lifetime: store.ToMillis(options.lockLifetime(s.Lease())),
		}},
	}
}

// await returns a grant, or else the exit code, which it has explained.
func (a *admission) await(ctx context.Context) (*grant, exit.Code) {
	var wakeup store.Wakeup
	for backoff := firstPause; ; {
		asked, err := a.ask(ctx)
		switch {
		case err == nil && a.Granted != nil:
			if time.Since(asked) < a.store.Lease().Duration()/2 || ctx.Err() != nil {
				return &grant{*a.Granted, asked}, exit.OK
			}
			continue // too little of its lease is left to start a job on; the same claim renews it
		case ctx.Err() != nil:
			return nil, exit.Failed
		case err != nil:
			a.log.Error("the job did not run", logging.String("lock_key", a.Key), logging.Cause(err))
			return nil, exit.Failed
		}

		a.observe()
		next := decide(a.situation)
		if next.action > watch {
			return nil, a.conclude(next)
		}
		a.log.Debug(next.reason, a.fields()...)
		a.prepare(next.action)
		if next.action == start {
			continue
		}
		if wakeup == nil {
			wakeup = a.store.WatchJob(ctx, a.Key)
		}
		if !wakeup.Sleep(ctx, a.pause(backoff)) {
			return nil, exit.Failed
		}
		backoff = min(2*backoff, a.store.Lease().RenewEvery())
	}
}

// ask claims until Redis answers, and returns when the answered claim was sent.
func (a *admission) ask(ctx context.Context) (asked time.Time, err error) {
	callCtx, cancel := afterGrace(ctx, replyGrace)
	defer cancel()

	warnAt := time.Now().Add(a.store.Lease().Duration())
	err = a.store.Persist(ctx, a.patience, func() (err error) {
		asked = time.Now()
		a.age = asked.Sub(a.began)
		a.claim.Ping = a.watched == "" && !a.Wait
		if !a.Wait || a.MinDelay > 0 {
			a.claim.Lookback = store.ToMillis(a.age + a.lookback())
		}
		if a.Facts, err = a.store.Claim(callCtx, a.Key, a.claim); err != nil {
			a.inTouchSince, a.sawOutage = time.Time{}, true
			a.log.Debug("waiting for Redis", logging.Cause(err))
			if a.Wait && !warnAt.IsZero() && asked.After(warnAt) {
				warnAt = time.Time{}
				a.log.Warn("still waiting for Redis", logging.Cause(err))
			}
		}
		return err
	})
	return asked, err
}

func (a *admission) patience() time.Duration {
	switch {
	case a.ConnectWait != nil:
		return *a.ConnectWait
	case a.Wait:
		return math.MaxInt64
	}
	return a.store.Patience()
}

// observe adds what only a series of answers can tell.
func (a *admission) observe() {
	now := time.Now()
	if a.inTouchSince.IsZero() {
		a.inTouchSince = now
	}
	obstructed := a.HolderAwaited
	if a.Recovering {
		obstructed = max(obstructed, a.Holdback)
	}
	if obstructed > 0 && a.StandbyWait > 0 {
		a.obstructedUntil = now.Add(obstructed.Duration() + startGrace)
	}
	a.standbyOver = !now.Before(a.standbyEnds())

	grace := electorGrace
	if a.sawOutage {
		grace += a.store.Lease().Duration()
	}
	a.electorDue = !a.Recovering && now.Sub(a.inTouchSince) >= grace
	a.stoodBy = a.stoodBy || !a.Eligible

	renewed := a.Holder != nil && a.Holder.Token == a.watched && a.HolderExpires > a.watchedExpires
	reported := a.Last != nil && a.Last.Token == a.watched && a.Last.State != store.Lost
	a.holderLived = renewed || reported
}

// standbyEnds leaves out the time in which the primary could not start the job either.
func (a *admission) standbyEnds() time.Time {
	if ends := a.inTouchSince.Add(a.StandbyWait); ends.After(a.obstructedUntil) {
		return ends
	}
	return a.obstructedUntil
}

// prepare sets up the claim that follows an action.
func (a *admission) prepare(next action) {
	a.claim.LookOnly, a.claim.Revision, a.claim.Run.FailedAt = next == watch, nil, nil
	switch {
	case next != watch:
		a.watched = ""
	case a.watched != a.Holder.Token:
		a.watched, a.watchedExpires = a.Holder.Token, a.HolderExpires
	}
	if next == start {
		a.claim.Revision = new(a.Revision)
		if attempt := a.earlierAttempt(); attempt != nil {
			a.claim.Run.FailedAt = attempt.Failures()
		}
	}
}

// pause sleeps no further than the next moment at which the answer may change.
func (a *admission) pause(backoff time.Duration) time.Duration {
	for _, due := range []time.Duration{a.HolderAwaited.Duration(), a.Holdback.Duration(), time.Until(a.standbyEnds())} {
		if due > 0 {
			backoff = min(backoff, due)
		}
	}
	return backoff
}

func (a *admission) conclude(last decision) exit.Code {
	if last.action != refuse && !a.Eligible && !a.Anywhere && !a.HasElector && !a.Recovering && !a.Drained {
		a.log.Warn("this site has no elector, so it could never take over: run cronha elect under the same id", a.fields()...)
	}
	switch last.action {
	case skipQuietly:
		a.log.Info("skipped: "+last.reason, a.fields()...)
	case skipWithWarning:
		a.log.Warn(last.reason, a.fields()...)
	case refuse:
		a.log.Error(last.reason, a.fields()...)
		return exit.Usage
	default:
		a.log.Error(last.reason, a.fields()...)
		return exit.Failed
	}
	return a.SkipCode
}

func (a *admission) fields() []logging.Field {
	fields := append(a.Options.fields(), logging.String("primary", a.Primary))
	if a.Drained {
		fields = append(fields, logging.String("drained", a.Site))
	}
	if a.Holder != nil {
		fields = append(fields, logging.String("holder", a.Holder.Site), logging.Seconds("held_seconds", a.Now.Sub(a.Holder.Started)))
	}
	return fields
}
