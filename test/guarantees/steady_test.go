package guarantees

import (
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

// P6: the primary keeps its role. Failovers and longer outages are in
// redis_faults_test.go.

func (s *site) awaitRenewal() {
	s.fleet.t.Helper()
	renewals := s.Link().CountAnswers(primaryKey)
	s.fleet.eventually(s.ID+" has renewed its lease", func() bool { return renewals() > 0 })
}

func TestFlagStaysUpThroughABlip(t *testing.T) {
	pause := func(f *fleet) { time.Sleep(f.Lease * 2 / 5) } // long enough for a renewal to fail
	forEach(t, map[string]func(*fleet, *site){
		"connections reset": func(_ *fleet, a *site) { a.Link().Reset() },
		"reply lost": func(f *fleet, a *site) {
			f.eventually("a reply is lost", a.Link().LoseReply(harness.Loss{Request: primaryKey}))
		},
		"black hole":     func(f *fleet, a *site) { a.Link().BlackHole(); pause(f); a.Link().Heal() },
		"Redis frozen":   func(f *fleet, _ *site) { f.redis().Freeze(); pause(f); f.redis().Thaw() },
		"Redis restarts": func(f *fleet, _ *site) { f.redis().Shutdown(); f.redis().Start() },
	}, func(t *testing.T, blip func(*fleet, *site)) {
		play(t, singleRedis, roomyLease, func(f *fleet) {
			a, _ := f.pair()
			a.awaitRenewal()
			blip(f, a)
			a.awaitRenewal()
			a.awaitRenewal()
			f.expectUnbrokenTerm(a)
		})
	})
}

func TestFlagIsDownDuringALongOutageAndReturnsToTheSameSite(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		a, b := f.pair()
		f.redis().Shutdown()
		f.eventually("the flag is gone", func() bool { return !a.HasFlag() })
		f.outliveLease()
		// The standby is first to reach Redis again.
		a.Link().Reject()
		bids := b.Link().CountAnswers(primaryKey)
		f.redis().Start()
		f.eventually("the standby has bid", func() bool { return bids() > 0 })
		a.Link().Heal()
		a.AwaitPrimary()
		f.expectOnlyPrimary(a)
	})
}

func TestEachSentinelInTurnMayBe(t *testing.T) {
	type outage struct {
		begin func(*harness.Redis)
		end   func(*harness.SentinelGroup, *harness.Redis)
	}
	forEach(t, map[string]outage{
		"dead":   {(*harness.Redis).Kill, (*harness.SentinelGroup).StartSentinel},
		"frozen": {(*harness.Redis).Freeze, func(_ *harness.SentinelGroup, s *harness.Redis) { s.Thaw() }},
	}, func(t *testing.T, outage outage) {
		play(t, sentinelGroup, shortLease*3/2, func(f *fleet) {
			a, b := f.pair()
			service := f.Job("service").Held()
			a.Run(service, strict)
			run := f.AwaitRun(1)
			for _, sentinel := range f.group().Sentinels {
				outage.begin(sentinel)
				tick := f.job.At(sentinel.Addr())
				f.expectSilent(a.run(tick), 0)
				f.expectSilent(b.run(tick), skipCode)
				f.outliveLease()
				outage.end(f.group(), sentinel)
			}
			f.expectUndisturbed(run)
			f.expectUnbrokenTerm(a)
		})
	})
}

func TestRollingUpdateOfASitesElectorsKeepsTheRole(t *testing.T) {
	playOnBoth(t, roomyLease, func(f *fleet) {
		old, b := f.pair()
		// Each pod has a flag file of its own; the site's id is all that they share.
		f.Promotes = true
		for range 3 {
			pod := f.site("a").join()
			pod.AwaitPrimary()
			old.elector.Stop()
			if old.HasFlag() || !pod.Ready() || f.redis().Get(primaryKey) != "a" {
				f.t.Fatalf("old flag %v, new pod ready %v, primary %q", old.HasFlag(), pod.Ready(), f.redis().Get(primaryKey))
			}
			old = pod
		}
		old.awaitRenewal()
		f.expectOnlyPrimary(old)
		old.handOver(b)
	})
}

func TestSiteKeepsTheRoleWhenOneOfItsElectorsIsKilled(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		a, _ := f.pair()
		first := a.elector
		a.join()
		first.Kill()
		f.outliveLease()
		f.expectUnbrokenTerm(a)
	})
}
