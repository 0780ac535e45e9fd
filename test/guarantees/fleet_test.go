package guarantees

import (
	"slices"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, "./cmd/cronha", "./cmd/restarter") }

const (
	// shortLease is shorter than a Sentinel failover, as the default lease is in production.
	shortLease = 2 * time.Second
	// roomyLease is for tests that must not see it lapse, even on a loaded machine.
	roomyLease = 5 * time.Second
	// endlessLease outlasts every wait, so whatever happens did not wait for it.
	endlessLease = 2 * harness.Patience

	skipCode = harness.SkipCode

	primaryKey = "cron:server_name"
	jobKey     = "nightly-billing"
	lockKey    = "cron:lock:" + jobKey

	strict = "--stop-command-on-lock-fail"
)

// fleet is one test's Redis, sites and jobs.
type fleet struct {
	*harness.Fleet
	t   *testing.T
	job harness.Job
}

type site struct {
	*harness.Site
	fleet   *fleet
	elector *harness.Process // the latest
}

type backendStarter func(*testing.T) harness.Backend

func singleRedis(t *testing.T) harness.Backend {
	return harness.StartRedis(t, harness.RedisOptions{Proxied: true})
}

func sentinelGroup(t *testing.T) harness.Backend {
	return harness.StartSentinelGroup(t, harness.SentinelOptions{Redis: harness.RedisOptions{Proxied: true}})
}

// play runs a scenario in parallel with others.
func play(t *testing.T, start backendStarter, lease time.Duration, scenario func(*fleet)) {
	t.Parallel()
	f := &fleet{Fleet: harness.NewFleet(t, start(t), lease), t: t}
	f.job = f.Job(jobKey)
	scenario(f)
}

// playOnBoth plays a scenario on a single Redis, and under Sentinel.
func playOnBoth(t *testing.T, lease time.Duration, scenario func(*fleet)) {
	t.Parallel()
	t.Run("single", func(t *testing.T) { play(t, singleRedis, lease, scenario) })
	t.Run("sentinel", func(t *testing.T) { play(t, sentinelGroup, lease, scenario) })
}

// forEach runs a subtest for each named case.
func forEach[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func (f *fleet) redis() *harness.Redis { return f.Backend.Master() }

func (f *fleet) group() *harness.SentinelGroup { return f.Backend.(*harness.SentinelGroup) }

// site sets up a site with no elector.
func (f *fleet) site(id string, env ...string) *site {
	return &site{Site: f.Site(id, env...), fleet: f}
}

// primary starts the site "a", and waits until it leads.
func (f *fleet) primary(env ...string) *site {
	f.t.Helper()
	a := f.site("a", env...).join()
	a.AwaitPrimary()
	return a
}

// pair starts the primary "a" and the standby "b".
func (f *fleet) pair(env ...string) (a, b *site) {
	f.t.Helper()
	return f.primary(env...), f.site("b", env...).join()
}

// join starts an elector, and waits until it has reached Redis.
func (s *site) join() *site {
	s.fleet.t.Helper()
	s.elector = s.Join().Process
	return s
}

// handOver stops this site's elector, and waits until the successor leads.
func (s *site) handOver(successor *site) {
	s.fleet.t.Helper()
	s.elector.Stop()
	successor.AwaitPrimary()
}

// run runs a job to its end.
func (s *site) run(job harness.Job, options ...string) harness.Result {
	s.fleet.t.Helper()
	return s.Run(job, options...).Wait()
}

// runUntilAnswered starts a run, and returns once Redis has answered its first claim.
func (s *site) runUntilAnswered(job harness.Job, options ...string) *harness.Process {
	s.fleet.t.Helper()
	answers := s.Link().CountAnswers(job.Key)
	process := s.Run(job, options...)
	harness.Eventually(s.fleet.t, "Redis has answered the run on "+s.ID, func() bool { return answers() > 0 })
	return process
}

// shell runs shell text as the job.
func (s *site) shell(text string, options ...string) harness.Command {
	return s.Command(slices.Concat([]string{"run", "--lock-key", jobKey}, options, []string{"--", "/bin/sh", "-c", text})...)
}

func failing(job harness.Job) harness.Job {
	job.Code = 3
	return job
}
