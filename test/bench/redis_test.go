//go:build bench && linux

package bench

import (
	"strconv"
	"time"

	"github.com/cronha/cronha/test/harness"
)

// usage is what Redis has spent over some time.
type usage struct {
	elapsed time.Duration
	cpu     time.Duration // all of it: scripts, sockets and the kernel
	calls   int           // of scripts
}

// meter returns a function that tells Redis's usage from now on.
func (r row) meter(redis *harness.Redis) func() usage {
	pid, err := strconv.Atoi(redis.Info("process_id"))
	r.must("find Redis's process", err)
	calls := func() int {
		return int(r.number(redis.Client.Info(r.Context(), "commandstats").Val(), `cmdstat_evalsha:calls=(\d+)`))
	}
	calls0, start, cpu0 := calls(), time.Now(), r.cpuTime(pid)
	return func() usage { return usage{time.Since(start), r.cpuTime(pid) - cpu0, calls() - calls0} }
}

// load is Redis's CPU time in each of some seconds, and for each script call.
func (r row) load(name string, redis *harness.Redis, seconds int) (eachSecond, eachCall series) {
	eachSecond, eachCall = durations(name), durations(name)
	for range seconds {
		meter := r.meter(redis)
		time.Sleep(time.Second)
		used := meter()
		eachSecond.add(float64(used.cpu) / used.elapsed.Seconds())
		eachCall.add(float64(used.cpu) / float64(max(used.calls, 1)))
	}
	return eachSecond, eachCall
}

// budget is the CPU time that a Redis can spend each second, and still answer promptly.
const budget = float64(time.Second / 2)

func redisTime(r row) {
	redis := harness.StartRedis(r.T, harness.RedisOptions{})
	site, _ := r.primary(redis)
	const batch = 20
	spent := func(name string, command harness.Command) contender {
		call := r.timed(name, command)
		return contender{name, func() time.Duration {
			meter := r.meter(redis)
			for range batch {
				call.sample()
			}
			return meter().cpu / batch
		}}
	}
	all := inTurn(15, spent("cronha run", runTrue(site)), spent("cronha mutex", winMutex(site)), spent("cronha check", site.Command("check")))
	for _, s := range all {
		r.report("Redis's CPU time for one call, with its connection", noTarget, s)
	}
	r.note("half of Redis's one core carries about %s runs a second.", count.format(budget/all[0].median()))
}
