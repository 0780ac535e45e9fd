package guarantees

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

func TestSiteWhoseClockIsMinutesOff(t *testing.T) {
	skewable := harness.BuildSkewable(t)
	forEach(t, map[string]time.Duration{"ahead": 10 * time.Minute, "behind": -10 * time.Minute}, func(t *testing.T, skew time.Duration) {
		play(t, singleRedis, shortLease, func(f *fleet) {
			a := f.primary()
			b := f.site("b", "CRONHA_LOG_ENCODER=json")
			b.SkewClock(skewable, skew)
			b.join()
			delayed := f.Job("delayed")
			plain := f.Job("plain")

			// As a standby it neither takes the lease nor misjudges the primary's runs.
			f.expectSilent(a.run(f.job.At("1")), 0)
			f.expectSilent(a.run(delayed, "--min-delay-sec", "300"), 0)
			f.expectSilent(a.run(plain), 0)
			f.expectSilent(b.run(plain), skipCode)
			f.outliveLease()
			f.expectOnlyPrimary(a)

			// As the primary, with a cron that fires late, it repeats nothing and misses nothing.
			a.handOver(b)
			f.expectClockOff(b, skew)
			a.join()
			f.expectSilent(b.run(f.job.At("1")), skipCode)
			f.expectSilent(b.run(delayed, "--min-delay-sec", "300"), skipCode)
			f.expectSilent(b.run(delayed, "--min-delay-sec", "1"), 0)
			f.expectSilent(b.run(f.job.At("2")), 0)

			// What it wrote does not mislead its successor, and its flag ages on time.
			b.elector.Kill()
			a.AwaitPrimary()
			f.expectExit(b.Cronha("ready"), 1)
			f.expectSilent(a.run(delayed, "--min-delay-sec", "300"), skipCode)
			f.expectSilent(a.run(delayed, "--min-delay-sec", "0.5"), 0)
			f.expectSilent(a.run(f.job.At("3")), 0)
			f.expectRuns("a", "b", "a")
		})
	})
}

// expectClockOff proves the skew from the time in the elector's log.
func (f *fleet) expectClockOff(s *site, skew time.Duration) {
	f.t.Helper()
	s.elector.AwaitStderr("\n")
	line, _, _ := strings.Cut(s.elector.Stderr(), "\n")
	var entry struct{ Time time.Time }
	if err := json.Unmarshal([]byte(line), &entry); err != nil {
		f.t.Fatal(err)
	}
	if off := time.Until(entry.Time); (off - skew).Abs() > skew.Abs()/2 {
		f.t.Fatalf("the clock of %s is %s off, want %s", s.ID, off, skew)
	}
}
