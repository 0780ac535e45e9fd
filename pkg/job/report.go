package job

import (
	"context"
	"time"

	"github.com/cronha/cronha/pkg/exit"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

// effort is how long the end of a run is worth reporting.
type effort int

const (
	patiently effort = iota // through a failover
	briefly                 // the caller wants to be gone, or Redis is known to be away
)

const (
	briefEffort = time.Second
	// A named run whose end is not recorded may be run again, so it is worth more.
	namedRunEffort = 15 * time.Second
)

// report releases the lock and records the outcome.
func (r *runner) report(run store.Run, ranFor time.Duration, code exit.Code, effort effort) {
	run.State, run.Code, run.Ended = store.Failure, code, run.Started.Add(ranFor)
	if code == exit.OK {
		run.State = store.Success
	}
	var err error
	r.interruptibly(func(signalled context.Context) {
		// A signal that was meant for the job must not cost its record.
		ctx, cancel := afterGrace(signalled, briefEffort)
		defer cancel()
		if effort == briefly {
			time.AfterFunc(briefEffort, cancel)
		}
		err = r.store.Persist(ctx, r.reportPatience, func() error {
			return r.store.Finish(ctx, r.Key, run)
		})
	})
	if err != nil {
		r.log.Warn("cannot record the end of the run, which will count as lost",
			withCause(append(r.fields(), logging.Int("exit_code", code)), err)...)
	}
}

func (r *runner) reportPatience() time.Duration {
	patience := r.store.Patience()
	if r.ConnectWait != nil {
		patience = max(patience, *r.ConnectWait)
	}
	if r.isNameless() {
		return patience
	}
	return max(patience, namedRunEffort)
}

// afterGrace returns a context that ends a little after parent does.
func afterGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
