package harness

import (
	"strings"
	"testing"
)

// Expect fails the test unless the process exited with code, and wrote each of
// the messages to stderr.
func (r Result) Expect(t testing.TB, code int, messages ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit %d, got %s", code, r)
	}
	for _, message := range messages {
		if !strings.Contains(r.Stderr, message) {
			t.Fatalf("want %q on stderr, got %s", message, r)
		}
	}
	return r
}

// ExpectSilent fails the test unless the process exited with code, and wrote nothing.
func (r Result) ExpectSilent(t testing.TB, code int) {
	t.Helper()
	if r.Code != code || r.Stdout != "" || r.Stderr != "" {
		t.Fatalf("want exit %d and no output, got %s", code, r)
	}
}
