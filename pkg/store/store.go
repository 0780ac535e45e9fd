// Package store keeps cronha's leases, locks and records in Redis, reached
// directly, through Sentinel or in a Cluster.
//
// Every change is one Lua script on Redis's clock, and may be sent again after
// a lost reply. An error means that the outcome is unknown, never that a lease
// is lost. When Redis may have forgotten a lease (it restarted, failed over or
// was silent), it grants nothing to newcomers until that lease would have ended.
//
// The caller counts a lease from before the call that won it, on its own
// monotonic clock. Writes that Redis itself loses are not recovered, except
// for those of holders that are still there to repeat them.
package store

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	redislog "github.com/redis/go-redis/v9/logging"
)

// go-redis logs to stderr by itself, where cron would mail it.
func init() { redislog.Disable() }

// Options says where Redis is and which keys belong to the fleet.
type Options struct {
	Server
	Keys  Keys
	Lease Lease
}

// Store is one caller's connection. Its methods are not safe for concurrent
// use, but may run beside the watchers that it has started.
type Store struct {
	options Options
	locator locator
	scripts scripts
	master  atomic.Pointer[link]

	failingSince time.Time // zero if the last call succeeded
	outageEnded  time.Time // when calls had last been failing for long
	cold         bool      // Redis had lost our script, and has not yet been told so
	seen         Instant   // Redis's clock at its last answer
}

// Open prepares a store. It connects when it is first used.
func Open(options Options) *Store {
	return &Store{options: options, locator: newLocator(options), scripts: newScripts(options)}
}

// Close ends all connections.
func (s *Store) Close() {
	s.locator.close()
	if master := s.master.Load(); master != nil {
		master.drop()
	}
}

// Lease returns the lifetime of the primary lease and of job locks.
func (s *Store) Lease() Lease { return s.options.Lease }

// Patience is how long Redis is worth waiting for by default: longer where a
// failover may be under way.
func (s *Store) Patience() time.Duration {
	if s.locator.canFailOver() {
		return max(failoverPatience, s.Lease().Duration())
	}
	return s.Lease().Duration()
}

const failoverPatience = 45 * time.Second

// exchange is a request and its reply, sent to the master at address.
type exchange func(ctx context.Context, client *redis.Client, address string) error

// call runs send on the current master.
func (s *Store) call(ctx context.Context, send exchange) error {
	var guess string
	began := time.Now()
	if master := s.master.Load(); s.failingSince.IsZero() && master != nil {
		guess = master.address()
	}
	if !s.failingSince.IsZero() && began.Sub(s.failingSince) > s.Lease().silence() {
		s.outageEnded = began
	}
	err := s.locator.onMaster(ctx, guess, func(ctx context.Context, address string) error {
		return s.linkTo(address).use(ctx, func(client *redis.Client) error { return send(ctx, client, address) })
	})
	if err == nil {
		s.failingSince = time.Time{}
	} else if s.failingSince.IsZero() {
		s.failingSince = began
	}
	return err
}

func (s *Store) linkTo(address string) *link {
	old := s.master.Load()
	if old != nil && old.address() == address {
		return old
	}
	if old != nil {
		old.drop()
	}
	master := &link{options: s.options.masterOptions(address)}
	s.master.Store(master)
	return master
}

// Nonce names one process's request or elector, so that Redis knows it again.
type Nonce string

// NewNonce returns a nonce that nobody else has.
func NewNonce() Nonce { return Nonce(rand.Text()[:16]) }

// Site is the id that a host, pod or cluster competes under.
type Site string
