//go:build bench && linux

package bench

import (
	"net"

	"github.com/cronha/cronha/test/harness"
)

func runTrue(site *harness.Site) harness.Command {
	return site.Command("run", "--lock-key", "job", "--", "/bin/true")
}

// With no delay every call wins, which is the dearer outcome.
func winMutex(site *harness.Site) harness.Command {
	return site.Command("mutex", "default", "job", "0")
}

func (way route) run(r row) {
	site, _ := r.primary(way.redis(r))
	contenders := []contender{r.timed("cronha run", runTrue(site))}
	for _, e := range way.etcds(r) {
		contenders = append(contenders, r.timed("etcdctl lock"+e.label, e.command("lock", "job", "/bin/true")))
	}
	goal := noTarget
	if way == plain {
		goal = timesPeer(0.25)
	}
	r.report("`/bin/true` under a lock; "+way.name, goal, inTurn(way.rounds(150, 10), contenders...)...)
}

func roundTrips(r row) {
	redis := harness.StartRedis(r.T, harness.RedisOptions{})
	site, _ := r.primary(redis)
	// The elector goes past this proxy, so all that it sees is the run's.
	proxy := harness.StartProxy(r.T, redis.Addr())
	command := runTrue(site)
	command.Env = append(command.Env, "CRONHA_REDIS="+proxy.Addr())
	r.execute(command)

	link, trips := proxy.Everyone(), series{name: "cronha run", unit: count}
	answers := link.CountAnswers("")
	for range scaled(20) {
		before := answers()
		r.execute(command)
		harness.Eventually(r.T, "the run's connections are closed", func() bool { return link.Connections() == 0 })
		trips.add(float64(answers() - before))
	}
	r.report("round trips after connecting", atMost(2, count), trips)
}

func mutexAndCheck(r row) {
	redis := harness.StartRedis(r.T, harness.RedisOptions{})
	site, _ := r.primary(redis)
	host, port, _ := net.SplitHostPort(redis.Addr())
	const script = "return redis.call('SET', KEYS[1], '', 'PX', 1000)"
	all := inTurn(300, r.timed("cronha mutex", winMutex(site)), r.timed("cronha check", site.Command("check")),
		r.timed("redis-cli eval", harness.Command{
			Path: r.installed("redis-cli"), Args: []string{"-e", "-h", host, "-p", port, "eval", script, "1", "key"},
		}))
	r.report("`mutex`", timesPeer(1), all[0], all[2])
	r.report("`check`", timesPeer(1), all[1], all[2])
}

func ready(r row) {
	site, _ := r.primary(plain.redis(r))
	r.report("`ready`", timesPeer(1),
		inTurn(500, r.timed("cronha ready", site.Command("ready")), r.timed("cronha --version", site.Command("--version")))...)
}
