package guarantees

import "testing"

// inPod is a pod with no id of its own choosing.
var inPod = []string{"KUBERNETES_SERVICE_HOST=127.0.0.1", "CRONHA_ID="}

func TestPodWithNoIDIsRefusedWhereItCouldOnlyGoWrong(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		f.primary()
		pod := f.site("pod", inPod...)
		f.expectLoud(pod.run(f.job), 2)
		f.expectLoud(pod.run(f.job.At("1")), 2)
		f.expectLoud(pod.run(f.job.At("1"), "--anywhere"), 2)
		f.expectRuns()
		f.expectSilent(pod.run(f.job, "--anywhere"), 0)
	})
}

func TestPodWithNoIDMayRunBesideItsOwnElector(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		pod := f.primary(inPod...)
		f.expectSilent(pod.run(f.job), 0)
		f.expectRuns(f.redis().Get(primaryKey))
		f.expectLoud(pod.run(f.job.At("1")), 2)
	})
}

func TestPodWithAnIDRunsForItsSite(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		f.primary()
		f.expectSilent(f.site("a", inPod[0]).run(f.job.At("1")), 0)
		f.expectRuns("a")
	})
}

func TestPodWaitsForItsSidecarAfterAnOutage(t *testing.T) {
	play(t, singleRedis, endlessLease, func(f *fleet) {
		pod := f.site("pod", inPod...)
		pod.Link().Reject()
		answers := pod.Link().CountAnswers(f.job.Key)
		waiter := pod.Run(f.job)
		f.expectStillWaiting(waiter, shortLease)
		pod.Link().Heal()
		f.eventually("Redis has answered the run", func() bool { return answers() > 0 })
		pod.join()
		f.expectSilent(waiter.Wait(), 0)
	})
}
