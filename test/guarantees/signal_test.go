package guarantees

import (
	"slices"
	"syscall"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

// P5: whenever cronha is signalled or killed, no job runs on without its lock.

// stagesBeforeTheJob each bring a run on the site b to a standstill.
var stagesBeforeTheJob = map[string]func(f *fleet, b *site) *harness.Process{
	"connecting": func(f *fleet, b *site) *harness.Process {
		b.Link().BlackHole()
		process := b.Run(f.job.At("1"), "--anywhere", "--connect-wait-sec", forever)
		f.eventually("it has connected", func() bool { return b.Link().Connections() > 0 })
		return process
	},
	"standing by": func(f *fleet, b *site) *harness.Process {
		return b.runUntilAnswered(f.job.At("1"), "--standby-wait-sec", forever)
	},
	"waiting for the lock": func(f *fleet, b *site) *harness.Process {
		f.set(lockKey, "python-host", endlessLease)
		return b.runUntilAnswered(f.job.At("1"), "--anywhere", "--wait")
	},
	"granted the lock and not yet told": func(f *fleet, b *site) *harness.Process {
		link := b.Link()
		lost := link.LoseReply(harness.Loss{Request: jobKey, Silently: true, When: func() bool {
			granted := f.locked()
			if granted {
				link.BlackHole()
			}
			return granted
		}})
		process := b.Run(f.job.At("1"), "--anywhere", "--connect-wait-sec", forever)
		f.eventually("the reply is lost", lost)
		return process
	},
}

func TestRunThatIsEndedBeforeItsJobStartsNothingWhile(t *testing.T) {
	forEach(t, stagesBeforeTheJob, func(t *testing.T, reach func(*fleet, *site) *harness.Process) {
		signals := map[string]syscall.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "KILL": syscall.SIGKILL}
		forEach(t, signals, func(t *testing.T, signal syscall.Signal) {
			play(t, singleRedis, shortLease, func(f *fleet) {
				f.primary()
				b := f.site("b")
				process := reach(f, b)
				process.Signal(signal)
				want := 128 + int(signal)
				if signal == syscall.SIGKILL {
					want = -int(signal)
				}
				f.expectExit(process.Wait(), want)
				f.expectRuns()

				// The tick never ran, so it is still there to be done.
				b.Link().Heal()
				if f.redis().Get(lockKey) == "python-host" {
					f.redis().Client.Del(t.Context(), lockKey)
				}
				f.expectExit(b.run(f.job.At("1"), "--anywhere"), 0)
				f.expectRuns("b")
			})
		})
	})
}

func TestKilledWrapperTakesTheJobsProcessGroupWithIt(t *testing.T) {
	forEach(t, map[string]bool{"while it runs": false, "while it is being stopped": true}, func(t *testing.T, stopping bool) {
		play(t, singleRedis, roomyLease, func(f *fleet) {
			job := f.job.Held()
			job.Stubborn, job.Children = true, 2
			holder := f.primary().Run(job, strict, "--stop-timeout-sec", forever)
			run := f.AwaitRun(1)
			if stopping {
				f.set(lockKey, "python-host", endlessLease)
				f.eventually("the job has been told to stop", func() bool { return len(f.Latest(run).Signals) > 0 })
			}
			holder.Kill()
			f.eventually("the job and its children are dead", func() bool { return !f.Alive(run) })
			if !f.locked() {
				t.Error("the job outlived its lock")
			}
		})
	})
}

func TestSignalledJobKeepsItsLockUntilItEnds(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		job := f.job.Held()
		job.Stubborn = true
		holder := f.primary().Run(job)
		run := f.AwaitRun(1)
		var sent []int
		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
			holder.Signal(signal)
			sent = append(sent, int(signal))
			f.eventually("the job has caught "+signal.String(), func() bool { return slices.Equal(f.Latest(run).Signals, sent) })
		}
		f.throughout(f.Lease*3/2, "the job runs under its lock", func() bool { return f.Alive(run) && f.locked() })
		f.Finish(run, 7)
		f.expectExit(holder.Wait(), 7)
		if f.locked() {
			t.Error("the lock outlived the job")
		}
	})
}

func TestJobEndedByASignalIsAFailedAttempt(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		a := f.primary()
		holder := harness.Start(t, a.shell("echo up; exec sleep 600", "--tick", "1"))
		f.eventually("the job is up", func() bool { return holder.Stdout() != "" })
		f.expectExit(holder.Stop(), 143)
		if f.locked() {
			t.Error("the lock outlived the job")
		}
		f.expectLoud(a.run(f.job.At("1"), "--retry", "never"), 125)
	})
}

func TestSignalWhileReportingKeepsTheJobsFailure(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		a := f.primary()
		holder := a.Run(f.job.Held().At("1"))
		run := f.AwaitRun(1)
		a.Link().BlackHole()
		f.Finish(run, 3)
		f.eventually("the job has ended", func() bool { return !f.Alive(run) })
		f.expectExit(holder.Stop(), 3)
	})
}
