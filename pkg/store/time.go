package store

import "time"

// Lease is the lifetime of the primary lease and of job locks. Every other
// span in the protocol follows from it.
type Lease time.Duration

// Duration converts l.
func (l Lease) Duration() time.Duration { return time.Duration(l) }

// RenewEvery is how often holders renew and waiters look.
func (l Lease) RenewEvery() time.Duration { return min(l.Duration()/5, time.Second) }

// RetryEvery is the pause after a try that failed.
func (l Lease) RetryEvery() time.Duration { return min(100*time.Millisecond, l.RenewEvery()) }

// Margin is how much sooner than Redis a primary takes its lease to end.
func (l Lease) Margin() time.Duration { return min(l.Duration()/10, 200*time.Millisecond) }

// silence is the longest that a healthy holder or waiter goes without a call.
func (l Lease) silence() time.Duration { return l.RenewEvery() * 5 / 2 }

// ioTimeout leaves time for a second try, on a new connection, within the lease.
func (l Lease) ioTimeout() time.Duration {
	return min(max(l.Duration()/3, 100*time.Millisecond), 3*time.Second)
}

// Millis is a span of time as Redis counts it.
type Millis int64

// ToMillis converts d, rounding up.
func ToMillis(d time.Duration) Millis { return Millis((d + time.Millisecond - 1) / time.Millisecond) }

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Instant is a moment on Redis's clock, in Unix milliseconds. Zero is never.
type Instant int64

// Time converts i.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// Add returns the moment d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Milliseconds()) }

// Sub returns the time from earlier to i.
func (i Instant) Sub(earlier Instant) time.Duration { return Millis(i - earlier).Duration() }

func (i Instant) String() string { return i.Time().Format("2006-01-02T15:04:05.000Z") }
