package harness

import (
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is
// far longer than anything should take on a loaded machine.
const Patience = 60 * time.Second

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 25*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
