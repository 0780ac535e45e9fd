package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/cronha/cronha/pkg/store"
)

var now = store.Instant(time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC).UnixMilli())

func ended(state store.State, since, took time.Duration) *store.Run {
	return &store.Run{Site: "eu", Token: "17", State: state, Started: now.Add(-since), Ended: now.Add(took - since)}
}

func sampleFleet() store.Fleet {
	failure := ended(store.Failure, 3*time.Hour+5*time.Minute, 61*time.Second)
	failure.Code = 3
	return store.Fleet{
		Now: now, Primary: &store.Term{Site: "eu", Since: now.Add(-50 * time.Hour), Promoted: true},
		Sites: []store.SiteState{
			{ID: "eu", Electors: []store.Elector{
				{Version: "1.1", Priority: -2, Health: store.Down}, {Version: "1.0", Priority: -1, Health: store.Passing},
			}},
			{ID: "retired", Drained: true},
			{ID: "zürich", Electors: []store.Elector{{Version: "1.0", Health: store.Down}}},
		},
		Jobs: []store.Job{
			{Key: "backup", Last: ended(store.Success, time.Minute, 1500*time.Millisecond), Succeeded: now.Add(-58 * time.Second)},
			{Key: "billing", Last: failure, Running: &store.Run{Site: "us", State: store.Running, Started: now.Add(-time.Second)}},
			{Key: "two\nlines", Last: ended(store.Lost, time.Hour, 0)},
		},
	}
}

func TestStatusTable(t *testing.T) {
	const want = `Primary: eu, since 2d02h ago (promoted)

SITE     ROLE     PRIORITY  ELECTORS  VERSION  STATE
eu       primary  -1        2         1.0,1.1  ok
retired  standby  0         0         -        drained, no elector
zürich   standby  0         1         1.0      unhealthy

JOB           STATE    SITE  STARTED    LAST OUTCOME      DURATION  LAST SUCCESS
backup        idle     eu    1m00s ago  success           1.5s      58s ago
billing       running  us    1s ago     failure (exit 3)  1m01s     never
"two\nlines"  idle     eu    1h00m ago  lost              -         never
`
	status := NewStatus(sampleFleet())
	if got := status.Text(false); got != want {
		t.Errorf("got\n%s", got)
	}
	coloured := status.Text(true)
	if coloured == want || regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "") != want {
		t.Errorf("want the same layout in colour, got\n%s", coloured)
	}
}

func TestHistoryJSON(t *testing.T) {
	runs := []store.Run{
		{Site: "us", Tick: "b", Token: "18", State: store.Running, Started: now.Add(-time.Second)},
		*ended(store.Success, time.Minute, 250*time.Millisecond),
	}
	const want = `{"now":"2030-01-02T03:00:00Z","lock_key":"backup","runs":[` +
		`{"site":"us","tick":"b","token":"18","outcome":"running","exit_code":null,"started":"2030-01-02T02:59:59Z","duration_seconds":1},` +
		`{"site":"eu","tick":"","token":"17","outcome":"success","exit_code":0,"started":"2030-01-02T02:59:00Z","duration_seconds":0.25}]}`
	if got, err := json.Marshal(NewHistory("backup", store.History{Now: now, Runs: runs})); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestClockThatWasSetBackShowsNoNegativeTime(t *testing.T) {
	run := store.Run{Site: "eu", Tick: "a", Token: "1", State: store.Running, Started: now.Add(time.Hour)}
	if got := NewHistory("backup", store.History{Now: now, Runs: []store.Run{run}}).Text(false); strings.Contains(got, "-") {
		t.Errorf("got\n%s", got)
	}
}

func FuzzUsersTextCannotBreakATable(f *testing.F) {
	for _, seed := range []string{"", "a\nb", "\x1b[2J", "a\rb", "a\tb", "\u202e", "\u009b31m", "\x9b31m", "备份"} {
		f.Add(seed)
	}
	render := func(text string) string {
		site := store.Site(text)
		run := store.Run{Site: site, Tick: store.Tick(text), Token: store.Token(text), State: store.Success}
		return NewStatus(store.Fleet{
			Primary: &store.Term{Site: site},
			Sites:   []store.SiteState{{ID: site, Electors: []store.Elector{{Version: text}}}},
			Jobs:    []store.Job{{Key: store.LockKey(text), Last: &run}},
		}).Text(false) +
			NewHistory("", store.History{Runs: []store.Run{run}}).Text(false) +
			NewHistory(store.LockKey(text), store.History{}).Text(false)
	}
	lines := strings.Count(render("plain"), "\n")
	f.Fuzz(func(t *testing.T, text string) {
		// Names come out of JSON, which has no invalid UTF-8.
		got := render(strings.ToValidUTF8(text, "\uFFFD"))
		if strings.Count(got, "\n") != lines || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Fatalf("%q shows as %q", text, got)
		}
	})
}
