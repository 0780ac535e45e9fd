package job

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cronha/cronha/pkg/exit"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/process"
	"github.com/cronha/cronha/pkg/store"
)

// The variables that a job is given.
const (
	siteVariable  = "CRONHA_RUN_SITE="
	tokenVariable = "CRONHA_RUN_TOKEN="
)

type runner struct {
	Options
	store      *store.Store
	log        *logging.Logger
	supervisor *process.Supervisor
}

// Run makes or skips one run, and returns the exit code. It takes over the
// process's signals and children, so call it once, from the main goroutine.
func Run(s *store.Store, options Options, log *logging.Logger) exit.Code {
	began := time.Now()
	supervisor, err := process.NewSupervisor()
	if err != nil {
		log.Error("cannot supervise a job", logging.Cause(err))
		return exit.Failed
	}
	r := &runner{options, s, log, supervisor}

	var won *grant
	var code exit.Code
	signal := r.interruptibly(func(ctx context.Context) { won, code = newAdmission(s, options, began, log).await(ctx) })
	if signal != 0 {
		code = exit.Signalled(signal)
	}
	if won == nil {
		return code
	}
	if signal != 0 {
		r.report(won.run, 0, code, briefly)
		return code
	}

	keeper := &keeper{options: options, store: s, log: log, run: won.run, changed: supervisor.Wake}
	keeper.start(won.asked)
	started := time.Now()
	code, patience := r.supervise(keeper)
	ranFor := time.Since(started)
	keeper.stop()
	r.report(won.run, ranFor, code, patience)
	return code
}

// interruptibly runs work while no job does, and returns the signal that cut it short, if any.
func (r *runner) interruptibly(work func(context.Context)) (signal syscall.Signal) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan struct{})
	go func() {
		work(ctx)
		close(done)
		r.supervisor.Wake()
	}()
	for deadline := (time.Time{}); ; {
		switch event := r.supervisor.Next(deadline); {
		case event.Kind == process.TimedOut:
			return signal
		case event.Kind == process.Signalled && endsByDefault(event.Signal):
			signal = cmp.Or(signal, event.Signal)
			cancel()
		}
		select {
		case <-done:
			deadline = time.Now() // a last look for a signal that came meanwhile
		default:
		}
	}
}

func endsByDefault(signal syscall.Signal) bool {
	switch signal {
	case syscall.SIGCHLD, syscall.SIGCONT, syscall.SIGURG, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU:
		return false
	}
	return true
}

func asksToEnd(signal syscall.Signal) bool {
	return signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGQUIT
}

// supervise runs the job until none of it may be left, and says how hard to try to report that.
func (r *runner) supervise(keeper *keeper) (exit.Code, effort) {
	r.log.Debug("starting the job", append(r.fields(), logging.String("token", keeper.run.Token))...)
	if err := r.supervisor.Start(r.Argv, r.environment(keeper.run.Token)); err != nil {
		r.log.Error("cannot start the job", withCause(r.fields(), err)...)
		return process.StartCode(err), patiently
	}
	timeLimit := time.Now().Add(cmp.Or(r.MaxRuntime, noLimit))
	for askedToEnd := false; ; {
		deadline := timeLimit
		if r.Strict && keeper.heldUntil().Before(deadline) {
			deadline = keeper.heldUntil()
		}
		switch event := r.supervisor.Next(deadline); event.Kind {
		case process.Exited:
			if askedToEnd || event.Signal != 0 {
				r.stop() // a shell that is killed leaves its children running, soon without a lock
			} else {
				r.supervisor.Release()
			}
			return event.Code, patiently
		case process.Signalled:
			askedToEnd = askedToEnd || asksToEnd(event.Signal)
			r.supervisor.Forward(event.Signal, false)
		}

		switch now := time.Now(); {
		case r.Strict && !now.Before(keeper.heldUntil()):
			r.log.Error("stopping the job: its lock is lost or could not be renewed in time", r.fields()...)
			return cmp.Or(r.stop(), exit.Failed), briefly
		case !now.Before(timeLimit):
			r.log.Error("stopping the job: it has reached --max-runtime-sec", r.fields()...)
			r.stop()
			return exit.TimedOut, patiently
		}
	}
}

const noLimit = 100 * 365 * 24 * time.Hour

func (r *runner) stop() exit.Code {
	stopped := r.supervisor.Stop(r.Stop)
	if stopped.Survivors > 0 {
		r.log.Error("some of the job's processes run on, since cronha may not signal them",
			append(r.fields(), logging.Int("processes", stopped.Survivors))...)
	}
	return stopped.Code
}

func (r *runner) environment(token store.Token) []string {
	env := slices.DeleteFunc(slices.Clone(r.Env), func(entry string) bool {
		return strings.HasPrefix(entry, siteVariable) || strings.HasPrefix(entry, tokenVariable)
	})
	return append(env, siteVariable+string(r.Site), tokenVariable+string(token))
}
