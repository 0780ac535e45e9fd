package guarantees

import (
	"slices"
	"time"

	"github.com/cronha/cronha/test/harness"
	"github.com/cronha/cronha/test/harness/journal"
)

func (f *fleet) expectExit(result harness.Result, code int) {
	f.t.Helper()
	if result.Code != code {
		f.t.Fatalf("want exit %d, got %s", code, result)
	}
}

// expectSilent matters because cron mails any output.
func (f *fleet) expectSilent(result harness.Result, code int) {
	f.t.Helper()
	if result.Code != code || result.Stdout != "" || result.Stderr != "" {
		f.t.Fatalf("want exit %d and no output, got %s", code, result)
	}
}

func (f *fleet) expectLoud(result harness.Result, code int) {
	f.t.Helper()
	if result.Code != code || result.Stdout != "" || result.Stderr == "" {
		f.t.Fatalf("want exit %d and a message on stderr only, got %s", code, result)
	}
}

// expectStopped is the outcome of a job that cronha had to stop.
func (f *fleet) expectStopped(result harness.Result) {
	f.t.Helper()
	if result.Code <= 0 || result.Code == skipCode || result.Stderr == "" {
		f.t.Fatalf("want a failure and a message, got %s", result)
	}
}

// expectRuns names the site of every start of the fleet's job so far.
func (f *fleet) expectRuns(sites ...string) {
	f.t.Helper()
	f.expectRunsOf(f.job, sites...)
}

func (f *fleet) expectRunsOf(job harness.Job, sites ...string) {
	f.t.Helper()
	var got []string
	for _, run := range f.Runs() {
		if run.Key == job.Key {
			got = append(got, run.Site)
		}
	}
	if !slices.Equal(got, sites) {
		f.t.Fatalf("%s ran on %q, want %q", job.Key, got, sites)
	}
}

// expectUndisturbed fails if the run has been signalled, or has died.
func (f *fleet) expectUndisturbed(run journal.Run) {
	f.t.Helper()
	if signals := f.Latest(run).Signals; !f.Alive(run) || len(signals) > 0 {
		f.t.Fatalf("the job was disturbed: alive %v, signals %v", f.Alive(run), signals)
	}
}

// expectOnlyPrimary fails if any other site has ever been ready.
func (f *fleet) expectOnlyPrimary(s *site) {
	f.t.Helper()
	for _, state := range f.Flags.States() {
		if slices.ContainsFunc(state.Ready, func(id string) bool { return id != s.ID }) {
			f.t.Fatalf("%v ready at %s, want only %s", state.Ready, state.At, s.ID)
		}
	}
}

// expectUnbrokenTerm fails if the site's flag has ever been down since it went up.
func (f *fleet) expectUnbrokenTerm(s *site) {
	f.t.Helper()
	f.expectOnlyPrimary(s)
	if states := f.Flags.States(); len(states) != 2 {
		f.t.Fatalf("want one change of the flags, got %v", states[1:])
	}
}

func (f *fleet) eventually(what string, done func() bool) {
	f.t.Helper()
	harness.Eventually(f.t, what, done)
}

// throughout shows that something does not happen: a slow machine can make it
// miss a fault, but never fail.
func (f *fleet) throughout(span time.Duration, what string, holds func() bool) {
	f.t.Helper()
	for end := time.Now().Add(span); ; time.Sleep(20 * time.Millisecond) {
		if !holds() {
			f.t.Fatalf("it no longer holds that %s", what)
		}
		if time.Now().After(end) {
			return
		}
	}
}

// outliveLease lets everything lapse that is not being renewed.
func (f *fleet) outliveLease() { time.Sleep(f.Lease * 5 / 4) }

func (f *fleet) expectStillWaiting(process *harness.Process, span time.Duration) {
	f.t.Helper()
	runs := len(f.Runs())
	f.throughout(span, "the run waits", func() bool { return !process.Exited() && len(f.Runs()) == runs })
}

func (f *fleet) expectExpiring(key string, within time.Duration) {
	f.t.Helper()
	client := f.redis().Client
	kind, left := client.Type(f.t.Context(), key).Val(), client.PTTL(f.t.Context(), key).Val()
	if kind != "string" || left <= 0 || left > within {
		f.t.Fatalf("%s is a %s with %s to live, want a string that expires within %s", key, kind, left, within)
	}
}

func (f *fleet) locked() bool { return f.redis().Get(lockKey) != "" }

// set writes a key as another program would.
func (f *fleet) set(key, value string, lifetime time.Duration) {
	f.t.Helper()
	if err := f.redis().Client.Set(f.t.Context(), key, value, lifetime).Err(); err != nil {
		f.t.Fatal(err)
	}
}
