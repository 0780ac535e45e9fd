package guarantees

import (
	"testing"

	"github.com/cronha/cronha/test/harness"
)

// redisFault is something that befalls Redis itself, and so all sites alike.
type redisFault struct {
	backend backendStarter
	// prepare, if set, runs before the job starts.
	prepare func(*fleet)
	// strike calls meanwhile in the thick of the fault, and returns when a master is back.
	strike func(f *fleet, meanwhile func())
}

func restartAfter(stop func(*fleet)) func(*fleet, func()) {
	return func(f *fleet, meanwhile func()) {
		stop(f)
		meanwhile()
		f.redis().Start()
	}
}

func failOverAfter(disable func(*harness.SentinelGroup)) func(*fleet, func()) {
	return func(f *fleet, meanwhile func()) {
		old := f.redis()
		disable(f.group())
		meanwhile()
		f.group().AwaitNewMaster(old)
	}
}

var redisFaults = map[string]redisFault{
	"restarts with its data": {backend: singleRedis, strike: restartAfter(func(f *fleet) { f.redis().Shutdown() })},
	"restarts empty":         {backend: singleRedis, strike: restartAfter(func(f *fleet) { f.redis().Kill() })},
	"restarts from a stale snapshot": {
		backend: singleRedis,
		prepare: func(f *fleet) { f.redis().Snapshot() },
		strike:  restartAfter(func(f *fleet) { f.redis().Kill() }),
	},
	"is down for longer than the lease": {backend: singleRedis, strike: restartAfter(func(f *fleet) {
		f.redis().Shutdown()
		f.outliveLease()
	})},
	"is frozen for longer than the lease": {backend: singleRedis, strike: func(f *fleet, meanwhile func()) {
		f.redis().Freeze()
		meanwhile()
		f.outliveLease()
		f.redis().Thaw()
	}},
	"is flushed": {backend: singleRedis, strike: func(f *fleet, meanwhile func()) {
		f.redis().Client.FlushAll(f.t.Context())
		meanwhile()
	}},
	"is killed under Sentinel": {backend: sentinelGroup, strike: failOverAfter(func(g *harness.SentinelGroup) { g.Master().Kill() })},
	"is frozen under Sentinel": {backend: sentinelGroup, strike: failOverAfter(func(g *harness.SentinelGroup) { g.Master().Freeze() })},
	"is killed with a Sentinel": {backend: sentinelGroup, strike: failOverAfter(func(g *harness.SentinelGroup) {
		g.Sentinels[0].Kill()
		g.Master().Kill()
	})},
	"is failed over by hand":      {backend: sentinelGroup, strike: failOverAfter(func(g *harness.SentinelGroup) { g.Failover() })},
	"is split from its Sentinels": {backend: sentinelGroup, strike: failOverAfter(func(g *harness.SentinelGroup) { g.SplitMaster() })},
	"was split before the job began": {
		backend: sentinelGroup,
		prepare: func(f *fleet) { f.group().SplitMaster() },
		strike: func(f *fleet, meanwhile func()) {
			f.group().AwaitNewMaster(f.group().Nodes[0])
			meanwhile()
		},
	},
	"restarts empty before the Sentinels notice": {backend: sentinelGroup, strike: func(f *fleet, meanwhile func()) {
		f.redis().RestartEmpty()
		meanwhile()
	}},
}

// P1, P2, P4 and P6 together: a long job is not started again, a job that falls
// due meanwhile still runs, and the primary stays the same.
func TestFleetRidesOutRedisThat(t *testing.T) {
	forEach(t, redisFaults, func(t *testing.T, fault redisFault) {
		play(t, fault.backend, shortLease, func(f *fleet) {
			a, b := f.pair()
			if fault.prepare != nil {
				fault.prepare(f)
			}
			holder := a.Run(f.job.Held())
			long := f.AwaitRun(1)
			rival := b.runUntilAnswered(f.job, "--anywhere", "--wait")

			due := f.Job("due-meanwhile").At("1")
			var options []string
			if _, single := f.Backend.(*harness.Redis); single {
				// Sentinels earn a longer wait by default; a single Redis does not.
				options = []string{"--connect-wait-sec", "45"}
			}
			var onPrimary, onStandby, newcomer *harness.Process
			fault.strike(f, func() {
				onPrimary, onStandby = a.Run(due, options...), b.Run(due, options...)
				newcomer = a.Run(f.job.At("next"), options...)
			})

			f.expectExit(onPrimary.Wait(), 0)
			onStandby.Wait()
			f.expectLoud(newcomer.Wait(), skipCode)
			a.AwaitPrimary()
			f.expectStillWaiting(rival, f.Lease*5/4)
			f.expectRunsOf(due, "a")
			f.expectRuns("a")
			f.expectUndisturbed(long)
			f.expectOnlyPrimary(a)

			f.Finish(long, 0)
			f.expectExit(holder.Wait(), 0)
			f.expectExit(rival.Wait(), 0)
			f.expectRuns("a", "b")
		})
	})
}

// A strict job may be stopped by the fault or outlive it, but it is never
// joined by its standby. Its slow death is the hard part: the lock has to be
// held back for longer than a lease.
func TestStrictJobIsNeverJoinedOnRedisThat(t *testing.T) {
	cases := map[string]redisFault{}
	for _, name := range []string{"restarts empty", "restarts from a stale snapshot", "is killed under Sentinel", "is failed over by hand"} {
		cases[name] = redisFaults[name]
	}
	forEach(t, cases, func(t *testing.T, fault redisFault) {
		play(t, fault.backend, shortLease, func(f *fleet) {
			a, b := f.pair()
			if fault.prepare != nil {
				fault.prepare(f)
			}
			service := f.job.Held()
			service.Stubborn, service.Children = true, 1
			options := []string{"--anywhere", "--wait", strict, "--stop-timeout-sec", "2"}
			holder := a.Run(service, options...)
			f.AwaitRun(1)
			b.runUntilAnswered(service, options...)

			// The holder is cut off too, so it cannot take its lock back.
			a.Link().BlackHole()
			fault.strike(f, func() {})
			f.expectStopped(holder.Wait())
			f.AwaitRun(2)
			f.expectRuns("a", "b")
		})
	})
}
