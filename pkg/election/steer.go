package election

import (
	"context"
	"fmt"
	"time"

	"github.com/cronha/cronha/pkg/store"
)

const steeringPoll = 20 * time.Millisecond

// PromoteHere makes this site primary, and returns when its flag is up.
func PromoteHere(ctx context.Context, s *store.Store, site store.Site, flag Flag) (hasElector bool, err error) {
	lease, sent := s.Lease(), time.Now()
	if hasElector, err = s.Promote(ctx, site, false); err != nil || flag.Path == "" {
		return hasElector, err
	}
	// The elector goes first: in /tmp it could not replace a file of root's.
	for deadline := time.Now().Add(lease.RenewEvery() + lease.Margin()); hasElector && time.Now().Before(deadline); {
		if flag.IsFresh() {
			return true, nil
		}
		store.Sleep(ctx, steeringPoll)
	}
	return hasElector, flag.Raise(sent.Add(lease.Duration() - lease.Margin()))
}

// AwaitHandover returns when a drained site is no longer primary.
func AwaitHandover(ctx context.Context, s *store.Store, site store.Site) error {
	// Its electors' lease may be longer than the one that this process was told.
	const patience = time.Minute
	for began := time.Now(); time.Since(began) < patience+s.Lease().Duration(); store.Sleep(ctx, steeringPoll) {
		var primary store.Site
		err := s.Persist(ctx, s.Patience, func() (err error) {
			primary, err = s.Primary(ctx)
			return err
		})
		if err != nil || primary != site {
			return err
		}
	}
	return fmt.Errorf("%q is drained but still holds the lease; another program must be renewing it", site)
}

// AwaitJobs returns when no job is running at site.
func AwaitJobs(ctx context.Context, s *store.Store, site store.Site) error {
	for {
		var busy bool
		err := s.Persist(ctx, s.Patience, func() (err error) {
			busy, err = s.IsBusy(ctx, site)
			return err
		})
		if err != nil || !busy {
			return err
		}
		store.Sleep(ctx, s.Lease().RetryEvery())
	}
}
