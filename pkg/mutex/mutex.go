// Package mutex lets one of any number of callers through per window of time.
//
// A store that fails is an error, never a win. A store that loses its data
// forgets the window, and lets the next caller through.
package mutex

import (
	"context"
	"time"

	"github.com/cronha/cronha/pkg/store"
)

// MaxDelay is the longest window, and how long a win is remembered.
const MaxDelay = 30 * 24 * time.Hour

// OnRedis tells whether this caller is the first in delay, by Redis's clock.
// It waits for Redis as a job does.
func OnRedis(ctx context.Context, s *store.Store, name string, delay time.Duration) (won bool, err error) {
	window := store.Window{Name: name, Nonce: store.NewNonce(), Began: time.Now(), Delay: delay, Retention: MaxDelay}
	err = s.Persist(ctx, s.Patience, func() (err error) {
		won, err = s.EnterWindow(ctx, window)
		return err
	})
	return won, err
}
