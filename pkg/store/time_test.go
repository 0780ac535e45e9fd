package store

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestEveryLeaseSurvivesOneTimeout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lease := Lease(rapid.Int64Range(int64(300*time.Millisecond), int64(24*time.Hour)).Draw(t, "lease"))
		if secondTry := lease.RenewEvery() + lease.ioTimeout() + lease.RetryEvery(); secondTry >= lease.Duration()-lease.Margin() {
			t.Errorf("the second try comes at %s, when the flag is down", secondTry)
		}
		// An outage that lets a lease lapse must be seen as a silence.
		if lease.silence() >= lease.Duration()-lease.RenewEvery() || lease.silence() <= 2*lease.RenewEvery() {
			t.Errorf("a silence of %s does not suit renewals every %s", lease.silence(), lease.RenewEvery())
		}
	})
}
