package harness

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// A fault that silently did nothing would make every test that uses it pass.

func TestMain(m *testing.M) { Main(m, jobPackage) }

func dialAs(t *testing.T, site, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr: addr, Username: "default", Password: string(siteClient(site)),
		Protocol: 2, MaxRetries: -1, ReadTimeout: 2 * time.Second,
	})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestRedisRestartsWithTheDataAskedFor(t *testing.T) {
	t.Parallel()
	r := StartRedis(t, RedisOptions{Password: `p "w`, IPv6: true, Unix: true})
	expect := func(want string) {
		t.Helper()
		if got := r.Get("k"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	r.Client.Set(t.Context(), "k", "old", 0)
	r.Snapshot()
	r.Client.Set(t.Context(), "k", "new", 0)
	r.Kill()
	r.Start()
	expect("old")
	r.Client.Set(t.Context(), "k", "new", 0)
	r.Shutdown()
	r.Start()
	expect("new")
	r.RestartEmpty()
	expect("")
}

func TestLinkFaultsHitOneSite(t *testing.T) {
	t.Parallel()
	r := StartRedis(t, RedisOptions{Proxied: true})
	a, b := dialAs(t, "a", r.Addr()), dialAs(t, "b", r.Addr())
	link := NewSite(t, "a", r).Link()
	for name, inflict := range map[string]func(){
		"black hole":  link.BlackHole,
		"reject":      link.Reject,
		"delay":       func() { link.Delay(1100 * time.Millisecond) },
		"lost reply":  func() { link.LoseReply(Loss{Request: "ping"}) },
		"silent loss": func() { link.LoseReply(Loss{Request: "ping", Silently: true}) },
	} {
		must(t, "ping before the "+name, a.Ping(t.Context()).Err())
		inflict()
		must(t, "ping from another site", b.Ping(t.Context()).Err())
		if a.Ping(t.Context()).Err() == nil {
			t.Errorf("a reply came through the %s", name)
		}
		link.Heal()
	}
	lost := link.LoseReply(Loss{Request: "incr"})
	if err := a.Incr(t.Context(), "n").Err(); err == nil || !lost() || r.Get("n") != "1" {
		t.Errorf("error %v, lost %v, n %q: want a write without a reply", err, lost(), r.Get("n"))
	}
}

func TestSplitMasterStillServesSites(t *testing.T) {
	t.Parallel()
	g := StartSentinelGroup(t, SentinelOptions{Redis: RedisOptions{Proxied: true}})
	old := g.Master()
	g.SplitMaster()
	g.AwaitNewMaster(old)
	must(t, "write to the old master", dialAs(t, "a", old.Addr()).Set(t.Context(), "k", "v", 0).Err())
}

func TestSentinelFailsOverWithPasswordsAndTLS(t *testing.T) {
	t.Parallel()
	g := StartSentinelGroup(t, SentinelOptions{
		Redis:    RedisOptions{Password: "one", TLS: NewCertificates(t), MutualTLS: true},
		Password: "two",
	})
	g.Master().Client.Set(t.Context(), "k", "v", 0)
	g.AwaitReplicated()
	if got := g.Failover().Get("k"); got != "v" {
		t.Errorf("the new master has %q", got)
	}
}

func TestClusterFailsOver(t *testing.T) {
	t.Parallel()
	c := StartCluster(t, RedisOptions{Password: "one"})
	for _, node := range c.Nodes {
		node.Client.Set(t.Context(), "k", "v", 0) // all but its master refuse
	}
	c.AwaitReplicated()
	c.Master().Kill()
	if got := c.Master().Get("k"); got != "v" {
		t.Errorf("the new master has %q", got)
	}
}

func TestMemcachedGoesAwayAndComesBack(t *testing.T) {
	t.Parallel()
	m := StartMemcached(t)
	m.Kill()
	if m.Client.Ping() == nil {
		t.Error("a killed server answered")
	}
	m.Start()
}

func TestJournalSeesWhatAKilledRunLeftBehind(t *testing.T) {
	t.Parallel()
	j := NewJournal(t)
	start := func(job Job) *Process { return Start(t, Command{Path: job.Argv()[0], Args: job.Argv()[1:]}) }
	start(j.Job("k")).Wait()
	parent := j.Job("k").Held()
	parent.Escapees = 1
	process := start(parent)
	j.AwaitRun(2)
	process.Kill()
	start(j.Job("k")).Wait()
	runs := j.Runs()
	if !runs[0].Succeeded() || runs[1].Succeeded() || len(runs[1].Beside) != 0 ||
		len(runs[2].Beside) != 1 || runs[2].Beside[0] != runs[1].ID {
		t.Error("want the third run beside the second, and no other overlap")
	}
}
