//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/test/harness"
)

const (
	primaryKey  = "cron:server_name"
	namespace   = primaryKey + ":ha:"
	wakeChannel = namespace + "wake"
)

// relay is a leader and a standby, which take over from each other.
type relay struct {
	leader, standby *harness.Process
	// join starts a standby, and returns when it is waiting.
	join func() *harness.Process
	// watch returns a function that waits until the standby has said in a file that it leads.
	watch func() func() time.Time
}

// pass ends the leader with end, which returns the moment to count from.
func (p *relay) pass(end func(leader *harness.Process) time.Time) time.Duration {
	p.standby = p.join()
	led := p.watch()
	from := end(p.leader)
	took := led().Sub(from)
	p.leader.Wait()
	p.leader = p.standby
	return took
}

// stopping times passes from the leader's TERM.
func (p *relay) stopping(name string, way route) contender {
	return contender{name, func() time.Duration {
		return p.pass(func(leader *harness.Process) time.Time {
			// Whatever the standby began on joining has ended by then: etcd
			// attaches a new watcher only every 100 ms.
			time.Sleep(150*time.Millisecond + 4*way.roundTrip)
			sent := time.Now()
			leader.Signal(unix.SIGTERM)
			return sent
		})
	}}
}

func (r row) awaitElectors(redis *harness.Redis, n int) {
	harness.Eventually(r.T, fmt.Sprint(n, " electors listen"), func() bool {
		return redis.Client.PubSubNumSub(r.Context(), wakeChannel).Val()[wakeChannel] == int64(n)
	})
}

func (r row) cronhaRelay(backend harness.Backend, env ...string) *relay {
	site, leader := r.primary(backend, env...)
	other, master := r.site("other", backend, env...), backend.Master()
	return &relay{
		leader: leader,
		join: func() *harness.Process {
			site, other = other, site
			r.awaitElectors(master, 1)
			standby := site.Elect()
			r.awaitElectors(master, 2)
			return standby
		},
		// The flag is renamed into place.
		watch: func() func() time.Time { return r.watch(site.Dir, unix.IN_MOVED_TO) },
	}
}

func (e etcd) elect() *harness.Process { return harness.Start(e.T, e.command("elect", "role", "site")) }

func (e etcd) leader() *harness.Process {
	leader := e.elect()
	harness.Eventually(e.T, "etcdctl leads", func() bool { return leader.Stdout() != "" })
	return leader
}

func (e etcd) relay() *relay {
	p := &relay{leader: e.leader()}
	p.join = func() *harness.Process {
		standby := e.elect()
		harness.Eventually(e.T, "two candidates stand", func() bool {
			return strings.Count(e.execute(e.command("get", "--prefix", "--keys-only", "role/")), "role/") == 2
		})
		return standby
	}
	// It prints when it leads, and its output is a file.
	p.watch = func() func() time.Time { return e.watch(fmt.Sprintf("/proc/%d/fd/1", p.standby.Pid()), unix.IN_MODIFY) }
	return p
}

func (way route) handover(r row) {
	contenders := []contender{r.cronhaRelay(way.redis(r)).stopping("cronha elect", way)}
	for _, e := range way.etcds(r) {
		contenders = append(contenders, e.relay().stopping("etcdctl elect"+e.label, way))
	}
	goal, rounds := noTarget, 30
	if way == plain {
		goal, rounds = timesPeer(0.5), 60
	}
	r.report("elector stopped, to the successor's flag; "+way.name, goal, inTurn(way.rounds(rounds, 6), contenders...)...)
}

func killedElector(r row) {
	for _, c := range []struct {
		lease   time.Duration
		samples int
	}{{5 * time.Second, 3}, {500 * time.Millisecond, 20}} {
		redis := harness.StartRedis(r.T, harness.RedisOptions{})
		p, late := r.cronhaRelay(redis, "CRONHA_TIMEOUT_SEC="+c.lease.String()), durations(fmt.Sprint("lease of ", c.lease))
		for range scaled(c.samples) {
			late.add(float64(p.pass(func(leader *harness.Process) time.Time {
				time.Sleep(rand.N(c.lease / 5)) // anywhere between two renewals
				leader.Kill()
				r.awaitElectors(redis, 1) // so that no renewal is still on its way
				ends, err := redis.Client.Do(r.Context(), "PEXPIRETIME", primaryKey).Int64()
				r.must("read when the lease ends", err)
				return time.UnixMilli(ends)
			})))
		}
		p.leader.Kill()
		r.report("elector killed: the lease's end, to the successor's flag", alwaysWithin(50e6, nanoseconds), late)
	}
}

func electorMemory(r row) {
	redis := harness.StartRedis(r.T, harness.RedisOptions{})
	_, elector := r.primary(redis)
	peer := plain.etcd(r, "", r.TempDir()).leader()
	resident := func(name string, p *harness.Process) series {
		all, _ := r.memory(p.Pid())
		return series{name, megabytes, []float64{all}}
	}
	time.Sleep(2 * time.Second)
	r.report("resident memory, just started", atMost(10, megabytes), resident("cronha elect", elector), resident("etcdctl elect", peer))

	// A heap grows until it is collected. Each wake-up makes the elector renew, which ages it quickly.
	renewals := scaled(3600) // an hour of them
	meter := r.meter(redis)
	harness.Eventually(r.T, "the elector has aged", func() bool {
		for range 100 {
			r.must("wake the elector", redis.Client.Publish(r.Context(), wakeChannel, "").Err())
			time.Sleep(time.Millisecond)
		}
		return meter().calls >= renewals
	})
	r.report(fmt.Sprintf("resident memory, after %d renewals", renewals), atMost(10, megabytes), resident("cronha elect", elector))
	_, ours := r.memory(elector.Pid())
	_, theirs := r.memory(peer.Pid())
	r.report("of it private", noTarget, series{"cronha elect", megabytes, []float64{ours}}, series{"etcdctl elect", megabytes, []float64{theirs}})
}
