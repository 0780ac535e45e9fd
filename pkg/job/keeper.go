package job

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

// firstRenewal spares a short job all traffic between its claim and its release.
const firstRenewal = 50 * time.Millisecond

// keeper renews a lock in the background.
type keeper struct {
	options Options
	store   *store.Store
	log     *logging.Logger
	run     store.Run
	// changed is called when the lock turns out to be lost.
	changed func()

	until atomic.Pointer[time.Time]
	stop  func()
}

func (k *keeper) start(asked time.Time) {
	k.until.Store(new(asked.Add(k.store.Lease().Duration())))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	timer := time.AfterFunc(min(firstRenewal, k.store.Lease().RenewEvery()), func() {
		defer close(done)
		k.keep(ctx)
	})
	k.stop = func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}

// heldUntil is the end of the last lease won, or the past if the lock is lost.
func (k *keeper) heldUntil() time.Time { return *k.until.Load() }

func (k *keeper) keep(ctx context.Context) {
	lease, wakeup := k.store.Lease(), k.store.WatchLock(ctx, k.options.Key)
	warned := false
	for pause := time.Duration(0); wakeup.Sleep(ctx, pause); {
		asked := time.Now()
		held, err := k.store.Renew(ctx, k.options.Key, k.run, k.options.Strict)
		pause = time.Until(asked.Add(lease.RenewEvery()))
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			k.log.Debug("cannot renew the lock", logging.Cause(err))
			pause = lease.RetryEvery()
		case held:
			k.until.Store(new(asked.Add(lease.Duration())))
			warned = false
		default:
			k.until.Store(&asked)
			k.changed()
			if k.options.Strict {
				return
			}
		}
		if !k.options.Strict && !warned && time.Now().After(k.heldUntil()) {
			warned = true
			k.log.Warn("the lock is lost or could not be renewed in time; the job runs on", withCause(k.options.fields(), err)...)
		}
	}
}

func withCause(fields []logging.Field, err error) []logging.Field {
	if err == nil {
		return fields
	}
	return append(fields, logging.Cause(err))
}
