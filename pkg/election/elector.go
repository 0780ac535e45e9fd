// Package election bids for the primary lease on behalf of one site, and keeps
// its flag file.
//
// It promises that no two sites have a fresh flag at once: a flag is dated from
// before the bid that won it, is removed before that lease ends, and is down
// before the lease is handed over. It does not promise that some site has one,
// and a promotion overrides it for a moment.
package election

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

// Options describes an elector.
type Options struct {
	Site      store.Site
	Host      string
	Version   string
	Priority  int
	Flag      Flag
	HealthURL string // optional
}

// Elector competes for the lease. Several may run for one site.
type Elector struct {
	options Options
	store   *store.Store
	log     *logging.Logger
	health  *healthCheck
	journal journal

	bid          store.Bid
	flagUntil    time.Time // zero while the flag is down
	leaseUntil   time.Time // of the last lease that this process won
	healthySince time.Time // zero while unhealthy or out of touch

	leading   atomic.Pointer[time.Time]
	connected atomic.Bool
}

// New returns an elector that has not yet bid.
func New(s *store.Store, options Options, log *logging.Logger) *Elector {
	return &Elector{
		options: options, store: s, log: log,
		health:  newHealthCheck(options.HealthURL, s.Lease(), log),
		journal: journal{site: options.Site, log: log},
		bid: store.Bid{Site: options.Site, Elector: store.Elector{
			Nonce: store.NewNonce(), Host: options.Host, Version: options.Version, Priority: options.Priority,
		}},
	}
}

// IsPrimary tells whether the site leads at this moment. It is safe for concurrent use.
func (e *Elector) IsPrimary() bool {
	until := e.leading.Load()
	return until != nil && time.Now().Before(*until)
}

// IsConnected tells whether Redis answered the last bid. It is safe for concurrent use.
func (e *Elector) IsConnected() bool { return e.connected.Load() }

// Run competes through any outage until ctx ends. Then it lowers the flag and
// hands over, unless the site has another elector.
func (e *Elector) Run(ctx context.Context) {
	// A crashed predecessor's flag stays up for what is left of its lease.
	e.flagUntil = e.options.Flag.FreshUntil()
	if !e.flagIsDue() {
		e.lowerFlag()
	}
	e.health.start(ctx)
	pause := e.compete(ctx)
	for wakeup := e.store.WatchRole(ctx); wakeup.Sleep(ctx, pause); {
		pause = e.compete(ctx)
	}
	e.resign(context.WithoutCancel(ctx))
}

// compete makes one bid, acts on the answer, and returns the pause before the next.
func (e *Elector) compete(ctx context.Context) time.Duration {
	lease, sent := e.store.Lease(), time.Now()
	deadline := sent.Add(lease.Duration())
	if e.flagIsDue() {
		deadline = e.flagUntil
	} else if e.flagIsUp() {
		e.lowerFlag()
		e.journal.lapsed()
	}
	bidCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	standing, err := e.send(bidCtx, sent)
	if err != nil {
		if ctx.Err() == nil {
			e.journal.failed(err)
		}
		return e.pauseAfterFailure(err)
	}

	wasUp := e.flagIsUp()
	e.leaseUntil = time.Time{}
	if standing.Leading {
		e.leaseUntil = sent.Add(lease.Duration() - lease.Margin())
	}
	if time.Now().Before(e.leaseUntil) {
		e.raiseFlag(e.leaseUntil)
	} else {
		e.lowerFlag()
	}
	e.journal.answered(standing)
	e.bid.Memory, e.bid.Logged = standing.Memory, e.journal.lost(standing.Lost)

	switch {
	case wasUp && !e.flagIsUp(), len(standing.Lost) > 0:
		return 0 // a handover may be waiting for this flag; a sibling must not log these again
	case standing.Wait > 0:
		return min(standing.Wait.Duration(), lease.RenewEvery())
	}
	return time.Until(sent.Add(lease.RenewEvery()))
}

func (e *Elector) send(ctx context.Context, now time.Time) (store.Standing, error) {
	me := &e.bid.Elector
	me.Sequence++
	me.Health, me.FlagUp = e.health.state(now), e.flagIsUp()
	if me.Health != store.Passing || !e.IsConnected() {
		e.healthySince = now
	}
	e.bid.Holding = now.Before(e.leaseUntil)
	e.bid.Steady = now.Sub(e.healthySince) >= e.store.Lease().Duration()
	standing, err := e.store.Bid(ctx, e.bid)
	e.connected.Store(err == nil)
	return standing, err
}

func (e *Elector) pauseAfterFailure(err error) time.Duration {
	pause := e.store.Lease().RetryEvery()
	if store.IsRefusal(err) {
		pause = e.store.Lease().RenewEvery()
	}
	if e.flagIsUp() {
		return min(pause, time.Until(e.flagUntil))
	}
	return pause
}

// resignTimeout keeps a stop prompt. Without an answer the lease just lapses.
const resignTimeout = 2 * time.Second

func (e *Elector) resign(ctx context.Context) {
	e.lowerFlag()
	ctx, cancel := context.WithTimeout(ctx, min(resignTimeout, e.store.Lease().Duration()))
	defer cancel()
	e.bid.Elector.Leaving = true
	err := e.store.Persist(ctx, func() time.Duration { return 0 }, func() error {
		_, err := e.send(ctx, time.Now())
		return err
	})
	e.journal.stopped(err)
}

func (e *Elector) flagIsUp() bool { return !e.flagUntil.IsZero() }

func (e *Elector) flagIsDue() bool { return time.Now().Before(e.flagUntil) }

func (e *Elector) raiseFlag(until time.Time) {
	e.journal.flagged(e.options.Flag.Raise(until))
	e.flagUntil = until
	e.leading.Store(&until)
}

func (e *Elector) lowerFlag() {
	e.leading.Store(nil)
	e.flagUntil = time.Time{}
	e.journal.flagged(e.options.Flag.Lower())
}
