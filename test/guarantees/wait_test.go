package guarantees

import (
	"testing"

	"github.com/cronha/cronha/test/harness"
)

func TestAnywhereNeedsNoPrimaryAndStillRunsOnce(t *testing.T) {
	forEach(t, withAndWithoutTick, func(t *testing.T, tick string) {
		playOnBoth(t, shortLease, func(f *fleet) {
			f.expectSilent(f.site("a").run(f.job.At(tick), "--anywhere"), 0)
			f.expectSilent(f.site("b").run(f.job.At(tick), "--anywhere"), skipCode)
			f.expectRuns("a")
		})
	})
}

func TestAnywhereRunsOnAStandby(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		a, b := f.pair()
		f.expectSilent(b.run(f.job.At("1"), "--anywhere"), 0)
		f.expectSilent(a.run(f.job.At("1")), skipCode)
		f.expectRuns("b")
	})
}

func TestWaitBlocksUntilTheSiteIsPrimary(t *testing.T) {
	play(t, singleRedis, shortLease, func(f *fleet) {
		a, b := f.pair()
		waiting := b.runUntilAnswered(f.job, "--wait")
		f.expectStillWaiting(waiting, 2*f.Lease) // past the standby's usual wait
		a.elector.Stop()
		f.expectExit(waiting.Wait(), 0)
		f.expectRuns("b")
	})
}

func TestWaitDoesNotRepeatATick(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		a, b := f.pair()
		a.Run(f.job.Held().At("1"))
		run := f.AwaitRun(1)
		waiting := b.runUntilAnswered(f.job.At("1"), "--wait", "--anywhere")
		f.Finish(run, 0)
		f.expectSilent(waiting.Wait(), skipCode)
		f.expectRuns("a")
	})
}

func TestHotStandbyTakesOverASingletonService(t *testing.T) {
	playOnBoth(t, shortLease, func(f *fleet) {
		options := []string{"--anywhere", "--wait", strict}
		service := f.job.Held()
		first := f.site("a").Run(service, options...)
		f.AwaitRun(1)
		second := f.site("b").runUntilAnswered(service, options...)
		f.expectExit(first.Stop(), 143)
		f.AwaitRun(2)
		f.site("c").runUntilAnswered(service, options...)
		second.Kill()
		f.AwaitRun(3)
		f.expectRuns("a", "b", "c")
	})
}

func TestRunWaitsForRedisToComeUp(t *testing.T) {
	forEach(t, map[string][]string{"as long as told": {"--connect-wait-sec", forever}, "with --wait": {"--wait"}}, func(t *testing.T, options []string) {
		play(t, singleRedis, shortLease, func(f *fleet) {
			a := f.site("a")
			f.redis().Kill()
			waiting := a.Run(f.job, append([]string{"--anywhere"}, options...)...)
			f.expectStillWaiting(waiting, f.Lease*3/2)
			f.redis().Start()
			f.expectExit(waiting.Wait(), 0)
		})
	})
}

func TestRunGivesUpOnRedisAfterALease(t *testing.T) {
	forEach(t, map[string]func(harness.Link){
		"black hole": harness.Link.BlackHole,
		"rejected":   harness.Link.Reject,
	}, func(t *testing.T, cut func(harness.Link)) {
		playOnBoth(t, shortLease, func(f *fleet) {
			a := f.site("a")
			cut(a.Link())
			result := a.run(f.job, "--anywhere")
			f.expectLoud(result, 125)
			if took := result.Ended.Sub(result.Started); took < f.Lease*3/4 {
				f.t.Errorf("it gave up after only %s", took)
			}
			f.expectRuns()
		})
	})
}

func TestRunWaitsLongerForAMasterWhileASentinelAnswers(t *testing.T) {
	play(t, sentinelGroup, shortLease, func(f *fleet) {
		a := f.site("a")
		link := a.Link(f.group().Nodes...)
		link.Reject()
		patient := a.Run(f.job, "--anywhere")
		f.expectLoud(a.run(f.job, "--anywhere", "--connect-wait-sec", "0.5"), 125)
		f.expectStillWaiting(patient, 2*f.Lease)
		link.Heal()
		f.expectExit(patient.Wait(), 0)
	})
}

func TestRefusedPasswordIsNotWaitedOut(t *testing.T) {
	guarded := func(t *testing.T) harness.Backend {
		return harness.StartRedis(t, harness.RedisOptions{Password: "right"})
	}
	forEach(t, map[string]string{"wrong": "wrong", "missing": ""}, func(t *testing.T, password string) {
		play(t, guarded, shortLease, func(f *fleet) {
			f.expectLoud(f.site("a", "CRONHA_REDIS_PASSWORD="+password).run(f.job, "--anywhere", "--connect-wait-sec", forever), 125)
			f.expectRuns()
		})
	})
}
