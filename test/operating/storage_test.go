package operating

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

func TestEveryKeyIsUnderCronAndAllButTheFixedOnesExpire(t *testing.T) {
	f, redis := startFleet(t, lease)
	a, elector := f.Primary("a")
	f.Standby("b")
	a.Cronha("drain", "b").Expect(t, 0)
	a.Cronha("promote").Expect(t, 0)
	a.Cronha("mutex", "default", "nightly", "30").Expect(t, 0)
	a.Run(f.Job("backup").At("1")).Wait().Expect(t, 0)
	a.Run(failing(f.Job("backup").At("2"))).Wait().Expect(t, 3)
	a.Run(f.Job("relay").At("1").Held(), "--stop-command-on-lock-fail")
	f.AwaitRun(3)
	loseRun(f, a, f.Job("billing").At("1"))
	// With no primary to log it, the lost run stays on record too.
	a.Cronha("drain", "--force").Expect(t, 0)
	f.Site("c").Run(f.Job("billing").At("2"), "--anywhere").Wait().Expect(t, 0)

	const day = 24 * time.Hour
	longest := map[string]time.Duration{
		"lock": 2 * lease, "site": lease, "job": 100 * day, "history": 100 * day, "tick": 30 * day, "lost": 30 * day, "mutex": 30 * day,
	}
	var fixed []string
	seen := map[string]bool{}
	for _, key := range redis.Client.Keys(t.Context(), "*").Val() {
		kind, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, primaryKey+":ha:"), "cron:"), ":")
		switch left := redis.Client.PTTL(t.Context(), key).Val(); {
		case !strings.HasPrefix(key, "cron:"):
			t.Errorf("%q is outside cron:", key)
		case left == -1:
			fixed = append(fixed, kind)
		case left > longest[kind]:
			t.Errorf("%q lives for %s, want at most %s", key, left, longest[kind])
		default:
			seen[kind] = true
		}
	}
	slices.Sort(fixed)
	if want := []string{"drains", "jobs", "running", "sites", "state"}; !slices.Equal(fixed, want) {
		t.Errorf("the keys that never expire are %q, want %q", fixed, want)
	}
	if len(seen) != len(longest) {
		t.Errorf("the fleet wrote only %v", seen)
	}
	elector.Stop().Expect(t, 0)
}

func TestSitesThatAreGoneLeaveNothingBehind(t *testing.T) {
	f, redis := startFleet(t, lease)
	f.Primary("a")
	for _, id := range []string{"pod-1", "pod-2", "pod-3"} {
		_, elector := f.Standby(id)
		elector.Kill()
	}
	harness.Eventually(t, "the pods' keys have expired", func() bool {
		return len(redis.Client.Keys(t.Context(), "*pod-*").Val()) == 0
	})
	f.Standby("pod-4")
	if sites := redis.Client.ZRange(t.Context(), primaryKey+":ha:sites", 0, -1).Val(); len(sites) != 2 {
		t.Errorf("Redis still lists %q", sites)
	}
}
