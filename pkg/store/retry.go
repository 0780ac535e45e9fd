package store

import (
	"context"
	"time"
)

// Persist repeats try until it succeeds, Redis refuses it, ctx ends or patience
// runs out. It tries at least twice, since a reply may simply have been lost.
// Patience is asked anew each time, as it can depend on who answers.
func (s *Store) Persist(ctx context.Context, patience func() time.Duration, try func() error) error {
	began := time.Now()
	for again := false; ; again = true {
		err := try()
		left := patience() - time.Since(began)
		if err == nil || IsRefusal(err) || (again && left <= 0) || !Sleep(ctx, min(left, s.Lease().RetryEvery())) {
			return err
		}
	}
}
