package guarantees

import (
	"slices"
	"syscall"
	"testing"
	"time"
)

// P1: `ready` never succeeds on two sites at once. The faults of Redis itself
// are in redis_faults_test.go.

// waysToLoseASite leave the primary no chance to hand over.
var waysToLoseASite = map[string]func(*site){
	"killed":     func(s *site) { s.elector.Kill() },
	"frozen":     func(s *site) { s.elector.Freeze() },
	"black hole": func(s *site) { s.Link().BlackHole() },
	"rejected":   func(s *site) { s.Link().Reject() },
}

func TestLostPrimaryIsNoLongerReadyWhenItsSuccessorIs(t *testing.T) {
	forEach(t, waysToLoseASite, func(t *testing.T, lose func(*site)) {
		playOnBoth(t, shortLease, func(f *fleet) {
			a, b := f.pair()
			lose(a)
			b.AwaitPrimary()
			f.expectExit(a.Cronha("ready"), 1)
		})
	})
}

func TestCutOffPrimaryRemovesItsFlagAndReturnsAsAStandby(t *testing.T) {
	playOnBoth(t, shortLease, func(f *fleet) {
		a, b := f.pair()
		a.Link().BlackHole()
		f.eventually("the flag is gone", func() bool { return !a.HasFlag() })
		b.AwaitPrimary()
		// Its old renewals now arrive, late.
		a.Link().Heal()
		f.throughout(f.Lease, "b leads alone", func() bool { return f.redis().Get(primaryKey) == "b" && !a.HasFlag() })
		b.handOver(a)
	})
}

func TestResumedElectorTouchesNobodyElsesLease(t *testing.T) {
	forEach(t, map[string]func(*site){
		"resumed":             func(s *site) { s.elector.Thaw() },
		"resumed to be ended": func(s *site) { s.elector.Signal(syscall.SIGTERM); s.elector.Thaw() },
	}, func(t *testing.T, resume func(*site)) {
		playOnBoth(t, shortLease, func(f *fleet) {
			a, b := f.pair()
			a.elector.Freeze()
			b.AwaitPrimary()
			// With b frozen and its lease stretched, any write to the key shows.
			b.elector.Freeze()
			f.eventually("b's lease is stretched", func() bool {
				f.set(primaryKey, "b", time.Hour)
				time.Sleep(f.Lease / 4) // a renewal may have been on its way
				return f.redis().Client.TTL(f.t.Context(), primaryKey).Val() > f.Lease
			})
			resume(a)
			f.eventually("the old flag is gone", func() bool { return !a.HasFlag() })
			f.throughout(f.Lease/2, "b's lease is untouched", func() bool {
				return f.redis().Get(primaryKey) == "b" && f.redis().Client.TTL(f.t.Context(), primaryKey).Val() > f.Lease
			})
		})
	})
}

func TestSlowRepliesDoNotStretchTheFlag(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		a, b := f.pair()
		a.Link().Delay(f.Lease / 12)
		// A flag dated by the reply, not the request, would outlive the lease by the delay.
		renewals := a.Link().CountAnswers(primaryKey)
		f.eventually("a has renewed slowly", func() bool { return renewals() >= 2 })
		a.elector.Kill()
		b.AwaitPrimary()
	})
}

func TestPrimaryStrandedWithTheOldMasterStandsDown(t *testing.T) {
	play(t, sentinelGroup, shortLease, func(f *fleet) {
		a, b := f.pair()
		g := f.group()
		old := g.Master()
		g.SplitMaster()
		a.Link(slices.Concat(g.Sentinels, g.Nodes[1:])...).BlackHole()
		b.Link(old).BlackHole()
		b.AwaitPrimary()
		f.expectExit(a.Cronha("ready"), 1)
		f.expectLoud(a.run(f.job.At("1"), "--connect-wait-sec", "1"), 125)
		f.expectRuns()
	})
}
