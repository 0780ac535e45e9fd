package guarantees

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

// hydra ignores TERM, and so do its children, some of which leave its process group.
func hydra(job harness.Job) harness.Job {
	job.Hold, job.Stubborn, job.Children, job.Escapees = true, true, 1, 1
	return job
}

func TestCutOffStrictJobIsDeadBeforeItsLockLapses(t *testing.T) {
	forEach(t, map[string]func(harness.Link){
		"black hole": harness.Link.BlackHole,
		"rejected":   harness.Link.Reject,
	}, func(t *testing.T, cut func(harness.Link)) {
		playOnBoth(t, shortLease, func(f *fleet) {
			a, b := f.pair()
			holder := a.Run(hydra(f.job), strict)
			run := f.AwaitRun(1)
			successor := b.runUntilAnswered(f.job, strict, "--wait")
			cut(a.Link())
			f.eventually("the lock lapses", func() bool { return !f.locked() || len(f.Runs()) > 1 })
			if f.Alive(run) {
				f.t.Error("the job outlived its lock")
			}
			f.expectStopped(holder.Wait())
			f.expectExit(successor.Wait(), 0)
			f.expectRuns("a", "b")
			if got := f.Latest(run).Signals; !slices.Equal(got, []int{int(syscall.SIGTERM)}) {
				f.t.Errorf("the job caught %v, want one TERM before its KILL", got)
			}
		})
	})
}

func TestBlipDoesNotStopAStrictJob(t *testing.T) {
	playOnBoth(t, roomyLease, func(f *fleet) {
		a := f.primary()
		holder := a.Run(f.job.Held(), strict)
		run := f.AwaitRun(1)
		awaitRenewal := func() {
			renewals := a.Link().CountAnswers(jobKey)
			f.eventually("the lock is renewed", func() bool { return renewals() > 0 || holder.Exited() })
		}

		a.Link().Reset()
		awaitRenewal()
		f.eventually("a renewal's reply is lost", a.Link().LoseReply(harness.Loss{Request: jobKey}))
		awaitRenewal()
		a.Link().Reject()
		time.Sleep(f.Lease * 2 / 5) // long enough for a renewal to fail
		a.Link().Heal()
		awaitRenewal()

		f.expectUndisturbed(run)
		f.Finish(run, 0)
		f.expectExit(holder.Wait(), 0)
	})
}

func TestStrictJobThatExitsZeroWhenStoppedStillFails(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		job := f.job.Held()
		job.Graceful = true
		holder := f.primary().Run(job, strict, "--stop-signal", "USR1")
		run := f.AwaitRun(1)
		f.set(lockKey, "python-host", endlessLease)
		f.expectStopped(holder.Wait())
		if run = f.Latest(run); !run.Succeeded() || !slices.Equal(run.Signals, []int{int(syscall.SIGUSR1)}) {
			f.t.Errorf("want a job that exited 0 on USR1, got %+v", run)
		}
		if got := f.redis().Get(lockKey); got != "python-host" {
			f.t.Errorf("the other program's lock is now %q", got)
		}
	})
}

func TestResumedStrictWrapperStopsItsJob(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		f.Overlaps = true // a frozen wrapper is a stated limit
		a, b := f.pair()
		holder := a.Run(hydra(f.job), strict)
		first := f.AwaitRun(1)
		holder.Freeze()
		b.Run(f.job.Held(), strict, "--anywhere", "--wait")
		second := f.AwaitRun(2)
		holder.Thaw()
		f.expectStopped(holder.Wait())
		if f.Alive(first) {
			f.t.Error("the superseded job is still alive")
		}
		f.expectUndisturbed(second)
	})
}

func TestMaxRuntimeStopsTheJobAndAllItsDescendants(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		result := f.primary().run(hydra(f.job), "--max-runtime-sec", "2", "--stop-timeout-sec", "1.5")
		f.expectLoud(result, 124)
		if f.Alive(f.AwaitRun(1)) || f.locked() {
			f.t.Errorf("the job is alive, or its lock is still held (%v)", f.locked())
		}
		if took := result.Ended.Sub(result.Started); took < 3500*time.Millisecond {
			f.t.Errorf("the job was killed after %s, before its time and its grace were up", took)
		}
	})
}

func TestMaxRuntimeIsAFailureEvenIfTheJobExitsZero(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		a := f.primary()
		job := f.job.Held().At("1")
		job.Graceful = true
		f.expectLoud(a.run(job, "--max-runtime-sec", "1", "--stop-timeout-sec", "600"), 124)
		// The tick is not done, so it may be tried again; and a quick run is left alone.
		f.expectExit(a.run(f.job.At("1"), "--max-runtime-sec", "600"), 0)
	})
}

func TestStopAndKillSignalsAreTheChosenOnes(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		holder := harness.Start(t, f.primary().shell(
			`trap 'echo stop' USR1; trap 'echo kill; exit 0' USR2; echo up; while :; do sleep 1 & wait; done`,
			strict, "--stop-signal", "sigusr1", "--stop-timeout-sec", "1", "--kill-signal", "USR2"))
		f.eventually("the job is up", func() bool { return holder.Stdout() != "" })
		f.set(lockKey, "python-host", endlessLease)
		result := holder.Wait()
		f.expectStopped(result)
		if result.Stdout != "up\nstop\nkill\n" {
			t.Errorf("the job printed %q", result.Stdout)
		}
	})
}
