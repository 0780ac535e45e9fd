package restart

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/process"
	"github.com/cronha/cronha/pkg/setting"
)

const (
	attemptPrefix = "RESTARTER_ATTEMPT="
	// Left to itself, the heap would grow to 4 MB before its first collection.
	runsPerCollection = 32
)

// Outcome is how supervision ended.
type Outcome struct {
	Verdict
	// Err says why the command could not be started.
	Err error
}

// String explains the outcome in one line.
func (o Outcome) String() string {
	text := fmt.Sprintf("%s (reason=%s exit_code=%d run_seconds=%.3f restarts=%d)",
		o.Reason.message(), o.Reason, o.Code, o.Ran.Seconds(), o.Restarts)
	if o.Err != nil {
		text += ": " + o.Err.Error()
	}
	return text
}

type loop struct {
	supervisor *process.Supervisor
	policy     Policy
	rules      *Rules
	log        *logging.Logger
	argv, env  []string

	unlogged *Verdict // a restart, logged once that cannot delay it
	startErr error
}

// Run supervises argv until the rules say that it is over.
func Run(supervisor *process.Supervisor, policy Policy, argv []string, log *logging.Logger) Outcome {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, attemptPrefix) })
	l := loop{supervisor: supervisor, policy: policy, rules: NewRules(policy), log: log, argv: argv, env: append(env, attemptPrefix)}
	if policy.RestartSignal != 0 {
		supervisor.OrderSignals(policy.RestartSignal)
	}
	for {
		switch step := l.rules.Next(time.Now()); step.Action {
		case Wait:
			l.logRestart()
			l.handle(supervisor.Next(step.Until))
		case Start:
			// A TERM that is already here must be seen before the fork.
			if event := supervisor.Next(time.Now()); event.Kind == process.TimedOut {
				l.start()
			} else {
				l.handle(event)
			}
		case Forward:
			supervisor.Forward(step.Signal, policy.SignalGroup)
			log.Debug("forwarded a signal", logging.String("signal", setting.Signal(step.Signal).String()))
		case Kill:
			l.kill()
		case Finish:
			return l.finish()
		}
	}
}

func (l *loop) start() {
	attempt := l.rules.Attempt()
	l.env[len(l.env)-1] = attemptPrefix + strconv.Itoa(attempt)
	now, failedBefore := time.Now(), l.startErr != nil
	if l.startErr = l.supervisor.Start(l.argv, l.env); l.startErr != nil {
		transient := process.Transient(l.startErr)
		l.rules.StartFailed(now, process.StartCode(l.startErr), transient)
		if l.logRestart(); transient && !failedBefore {
			l.log.Warn("cannot start the command for now; trying again", logging.Cause(l.startErr))
		}
		return
	}
	l.rules.Started(now)
	l.logRestart()
	l.log.Info("started the command", logging.String("event", "start"), logging.Int("attempt", attempt))
	if attempt%runsPerCollection == 0 {
		debug.FreeOSMemory()
	}
}

func (l *loop) handle(event process.Event) {
	switch event.Kind {
	case process.Signalled:
		l.rules.Signalled(time.Now(), event.Signal)
	case process.Exited:
		l.exited(event)
	}
}

func (l *loop) kill() {
	l.log.Warn("killing the command, which outlived the stop timeout", logging.String("event", "kill"))
	stopped := l.stop(process.StopPlan{First: syscall.SIGKILL, Second: syscall.SIGKILL})
	l.exited(process.Event{Kind: process.Exited, Code: stopped.Code})
}

func (l *loop) exited(end process.Event) {
	verdict := l.rules.Exited(time.Now(), end)
	if verdict.Reason.Restarts() {
		l.unlogged = &verdict
		l.supervisor.OrderSignals(l.policy.RestartSignal)
	}
	// A command may start a daemon and succeed. Under PID 1 it could not live on.
	if verdict.Reason == Succeeded && end.Signal == 0 && os.Getpid() != 1 {
		l.supervisor.Release()
		return
	}
	if l.stop(process.StopPlan{First: syscall.SIGTERM, Grace: l.policy.Cleanup, Second: syscall.SIGKILL}).Forced {
		l.log.Info("killed leftover processes that outlived TERM", logging.String("event", "cleanup"))
	}
}

func (l *loop) stop(plan process.StopPlan) process.Stopped {
	stopped := l.supervisor.Stop(plan)
	if stopped.Survivors > 0 {
		l.log.Warn("cannot stop processes that belong to another user; they run on",
			logging.String("event", "cleanup"), logging.Int("processes", stopped.Survivors))
	}
	return stopped
}

func (l *loop) logRestart() {
	if verdict := l.unlogged; verdict != nil {
		l.unlogged = nil
		l.log.Warn(verdict.Reason.message(), fields("restart", *verdict)...)
	}
}

func (l *loop) finish() Outcome {
	outcome := Outcome{Verdict: l.rules.Verdict()}
	switch message := outcome.Reason.message(); {
	case outcome.Reason == CannotStart:
		outcome.Err = l.startErr
		l.log.Error(message, append(fields("give_up", outcome.Verdict), logging.Cause(outcome.Err))...)
	case outcome.Reason.GivesUp():
		l.log.Error(message, fields("give_up", outcome.Verdict)...)
	default:
		l.log.Info(message, fields("exit", outcome.Verdict)...)
	}
	return outcome
}

func fields(event string, v Verdict) []logging.Field {
	return []logging.Field{
		logging.String("event", event), logging.String("reason", v.Reason), logging.Int("exit_code", v.Code),
		logging.Seconds("run_seconds", v.Ran), logging.Int("restarts", v.Restarts),
	}
}
