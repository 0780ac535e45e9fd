//go:build chaos

package chaos

import (
	"syscall"
	"time"

	"github.com/cronha/cronha/test/harness"
)

type faultKind struct {
	name    string
	onSite  bool
	effects []Effect
	// begin inflicts the fault, and returns what ends it, or nil if it is over already.
	begin func(target) (heal func())
}

// target is what the schedule picked for a fault.
type target struct {
	*world
	site   *site
	choice int // one of three, such as the Sentinels
}

func (t target) redis() *harness.Redis         { return t.backend.Master() }
func (t target) group() *harness.SentinelGroup { return t.backend.(*harness.SentinelGroup) }

func onSite(name string, begin func(target) func(), effects ...Effect) faultKind {
	return faultKind{name, true, effects, begin}
}

func onRedis(name string, begin func(target) func(), effects ...Effect) faultKind {
	return faultKind{name, false, effects, begin}
}

func onLink(name string, inflict func(harness.Link), effects ...Effect) faultKind {
	return onSite(name, func(t target) func() {
		inflict(t.site.Link())
		return t.site.Link().Heal
	}, effects...)
}

const (
	promotion     = "a site is promoted"
	rollingUpdate = "an elector is replaced by a second one"
)

// goesWith keeps a rolling update away from outages: a real one waits until the
// new elector has reached Redis.
func (k faultKind) goesWith(other faultKind) bool {
	return k.onSite != other.onSite && k.name != rollingUpdate && other.name != rollingUpdate
}

var siteFaults = []faultKind{
	onSite("a site crashes", func(t target) func() {
		t.site.setOff(true)
		t.site.elector().Kill()
		t.site.eachWrapper((*harness.Process).Kill)
		return func() {
			t.site.startElector()
			t.site.setOff(false)
		}
	}, StopsElector, StartsElector),
	onSite("an elector is killed", func(t target) func() {
		t.site.elector().Kill()
		return t.site.startElector
	}, StopsElector, StartsElector),
	onSite("an elector is stopped", func(t target) func() {
		t.site.elector().Stop()
		return t.site.startElector
	}, StopsElector, StartsElector),
	onSite("an elector is frozen", func(t target) func() {
		t.site.elector().Freeze()
		return t.site.elector().Thaw
	}, StopsElector),
	onSite(rollingUpdate, func(t target) func() {
		old := t.site.elector()
		t.site.startElector()
		return func() {
			time.Sleep(lease) // the new one has joined
			// The two share a flag file, which a stop in good order would remove.
			old.Kill()
		}
	}, StartsElector),
	onSite(promotion, func(t target) func() {
		t.site.Cronha("promote") // may fail, when Redis is away
		return nil
	}, Promotes),
	onSite("wrappers are killed", func(t target) func() {
		t.site.eachWrapper((*harness.Process).Kill)
		return nil
	}),
	onSite("wrappers get TERM", func(t target) func() {
		t.site.eachWrapper(func(p *harness.Process) { p.Signal(syscall.SIGTERM) })
		return nil
	}),
	onSite("wrappers are frozen", func(t target) func() {
		t.site.eachWrapper((*harness.Process).Freeze)
		return func() { t.site.eachWrapper((*harness.Process).Thaw) }
	}, FreezesWrappers),
	onLink("a site's packets vanish", harness.Link.BlackHole, CutsOff),
	onLink("a site's connections are rejected", harness.Link.Reject, CutsOff),
	onLink("a site's connections are reset once", harness.Link.Reset),
	onLink("a site's round trips take 40 ms", func(l harness.Link) { l.Delay(20 * time.Millisecond) }),
	onSite("a reply to a wrapper is lost", func(t target) func() {
		lost := t.site.Link().LoseReply(harness.Loss{Request: crontab[t.choice].key, Silently: t.choice != 1})
		return func() {
			// The fault should strike, unless Redis is away too.
			for end := time.Now().Add(lease); !lost() && time.Now().Before(end); {
				time.Sleep(lease / 20)
			}
			t.site.Link().Heal()
		}
	}),
}

var redisRestartsEmpty = onRedis("Redis restarts empty", func(t target) func() {
	t.redis().Kill()
	t.redis().DropSnapshot()
	return t.redis().Start
}, InterruptsRedis, LosesWrites, EmptiesRedis)

var singleRedisFaults = []faultKind{
	redisRestartsEmpty,
	onRedis("Redis restarts with its data", func(t target) func() {
		t.redis().Shutdown()
		return t.redis().Start
	}, InterruptsRedis),
	onRedis("Redis restarts from a stale snapshot", func(t target) func() {
		t.redis().Snapshot()
		time.Sleep(lease * time.Duration(t.choice+1) / 2)
		t.redis().Kill()
		return t.redis().Start
	}, InterruptsRedis, LosesWrites),
	onRedis("Redis is frozen", func(t target) func() {
		t.redis().Freeze()
		return t.redis().Thaw
	}, InterruptsRedis),
}

// onMaster is a fault that may end in a failover. It lasts until the group has settled.
func onMaster(name string, begin func(*harness.SentinelGroup, *harness.Redis) func(), effects ...Effect) faultKind {
	return onRedis(name, func(t target) func() {
		heal := begin(t.group(), t.redis())
		return func() {
			heal()
			t.group().AwaitSettled()
		}
	}, append(effects, InterruptsRedis, LosesWrites)...)
}

var sentinelFaults = []faultKind{
	onMaster("the master is killed", func(g *harness.SentinelGroup, master *harness.Redis) func() {
		master.Kill()
		return func() {
			g.AwaitNewMaster(master)
			master.Start()
		}
	}),
	onMaster("the master is frozen", func(_ *harness.SentinelGroup, master *harness.Redis) func() {
		master.Freeze()
		return master.Thaw
	}),
	onMaster("the master is failed over by hand", func(g *harness.SentinelGroup, _ *harness.Redis) func() {
		g.Failover()
		return func() {}
	}),
	onMaster("the master is split from its Sentinels", func(g *harness.SentinelGroup, master *harness.Redis) func() {
		link := g.SplitMaster()
		return func() {
			g.AwaitNewMaster(master)
			link.Heal()
		}
	}),
	onMaster("the master restarts empty", func(_ *harness.SentinelGroup, master *harness.Redis) func() {
		master.RestartEmpty()
		return func() {}
	}, EmptiesRedis),
	onRedis("a Sentinel is killed", func(t target) func() {
		sentinel := t.group().Sentinels[t.choice]
		sentinel.Kill()
		return func() { t.group().StartSentinel(sentinel) }
	}),
	onRedis("a Sentinel is frozen", func(t target) func() {
		sentinel := t.group().Sentinels[t.choice]
		sentinel.Freeze()
		return sentinel.Thaw
	}),
}
