package operating

import (
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

func TestPreferredSiteTakesOverAfterALeaseAndRunningJobsFinish(t *testing.T) {
	f, _ := startFleet(t, lease)
	a, _ := f.Primary("a", "CRONHA_PRIORITY=-1")
	job := f.Job("billing")
	first := a.Run(job.At("1").Held())
	run := f.AwaitRun(1)

	arrived := time.Now()
	b, _ := f.Primary("b")
	if waited := time.Since(arrived); waited < lease {
		t.Errorf("b took over after %s, less than a lease", waited)
	}
	second := b.Run(job.At("2"), "--wait")
	expectSteady(f, b, 1.5)
	f.Finish(run, 0)
	first.Wait().Expect(t, 0)
	second.Wait().Expect(t, 0)
	f.ExpectRuns("a", "b")
	f.ExpectLeaders("a", "b")
}

func TestEqualOrLowerPriorityDoesNotTakeOver(t *testing.T) {
	f, _ := startFleet(t, lease)
	a, _ := f.Primary("a", "CRONHA_PRIORITY=5")
	f.Standby("equal", "CRONHA_PRIORITY=5")
	f.Standby("lower", "CRONHA_PRIORITY=4")
	expectSteady(f, a, 2)
}

func TestPreferredSiteThatKeepsCrashingNeverTakesOver(t *testing.T) {
	// The lease is long, so that each life is shorter than it on any machine.
	f, _ := startFleet(t, endlessLease)
	a, _ := f.Primary("a")
	b := f.Site("b", "CRONHA_PRIORITY=1")
	for range 3 {
		elector := b.Join()
		expectSteady(f, a, 0.01)
		elector.Kill()
	}
}

func TestHandoverWaitsForEveryElectorOfTheSite(t *testing.T) {
	f, _ := startFleet(t, lease)
	// Two pods of one site, each with a flag file of its own, of which one is slow to lower it.
	slow, frozen := f.Primary("a")
	other := harness.NewSite(t, "a", f.Backend, "CRONHA_TIMEOUT_SEC="+lease.String())
	other.Join()
	other.AwaitPrimary()

	b, _ := f.Standby("b", "CRONHA_PRIORITY=1")
	b.Join()
	// Just before b has been steady for a lease.
	time.Sleep(lease * 2 / 3)
	frozen.Freeze()
	b.AwaitPrimary()
	if slow.Ready() || other.Ready() {
		t.Error("an elector of a is still ready")
	}
	frozen.Thaw()
	expectSteady(f, b, 1.5)
	f.ExpectLeaders("a", "b")
}

func TestSiteHasTheHighestPriorityOfItsElectors(t *testing.T) {
	f, _ := startFleet(t, lease)
	a, _ := f.Primary("a")
	// As in a rolling update that changes the priority.
	raised := a.Join("--priority", "10")
	b, _ := f.Standby("b", "CRONHA_PRIORITY=5")
	expectSteady(f, a, 2)
	raised.Stop()
	b.AwaitPrimary()
	f.ExpectLeaders("a", "b")
}

func TestRoleFailsOverByPriorityAndBack(t *testing.T) {
	f, _ := startFleet(t, lease)
	best, elector := f.Primary("best", "CRONHA_PRIORITY=3")
	f.Standby("worst", "CRONHA_PRIORITY=1")
	second, _ := f.Standby("second", "CRONHA_PRIORITY=2")
	expectSteady(f, best, 1.5)
	elector.Stop()
	second.AwaitPrimary()
	best.Join()
	best.AwaitPrimary()
	f.ExpectLeaders("best", "second", "best")
}
