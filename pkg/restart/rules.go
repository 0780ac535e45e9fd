package restart

import (
	"slices"
	"syscall"
	"time"

	"github.com/cronha/cronha/pkg/exit"
	"github.com/cronha/cronha/pkg/process"
)

// Action is a thing for the caller to do.
type Action int

// The actions.
const (
	Wait    Action = iota // for an event, or until Step.Until if that is not zero
	Start                 // the command, then call Started or StartFailed
	Forward               // Step.Signal to the command
	Kill                  // the command and its descendants, then call Exited
	Finish                // with Rules.Verdict
)

// Step is what to do next.
type Step struct {
	Action Action
	Signal syscall.Signal
	Until  time.Time
}

type phase int

const (
	pausing phase = iota
	running
	finished
)

// Rules holds the state of one supervised command. Tell it what happened, and
// ask Next what to do.
type Rules struct {
	policy  Policy
	phase   phase
	verdict Verdict
	run     run

	attempts      int // runs started
	counted       int // failed runs that count against Policy.Runs
	quickFailures int // in a row
	startAt       time.Time
	forkFailures  int // in a row
	forkFailedAt  time.Time
}

// run is what is pending for the current or coming run. None of it outlives the run.
type run struct {
	startedAt   time.Time
	requestedAt time.Time // of the restart signal
	stopping    bool      // TERM or INT has arrived
	quitAt      time.Time
	heldUntil   time.Time // when TERM is passed on
	killAt      time.Time
	outbox      []syscall.Signal
}

// NewRules returns rules whose first step is Start.
func NewRules(policy Policy) *Rules { return &Rules{policy: policy} }

// Attempt is the number of the coming run, from one.
func (r *Rules) Attempt() int { return r.attempts + 1 }

// Verdict returns the latest decision.
func (r *Rules) Verdict() Verdict { return r.verdict }

// Next returns the next step. Forward and Kill are each returned once.
func (r *Rules) Next(now time.Time) Step {
	switch {
	case r.phase == finished:
		return Step{Action: Finish}
	case r.phase == pausing && now.Before(r.startAt):
		return Step{Until: r.startAt}
	case r.phase == pausing:
		return Step{Action: Start}
	}
	if due(r.run.heldUntil, now) {
		r.run.heldUntil = time.Time{}
		r.pass(syscall.SIGTERM, now)
	}
	if len(r.run.outbox) > 0 {
		sig := r.run.outbox[0]
		r.run.outbox = slices.Delete(r.run.outbox, 0, 1)
		return Step{Action: Forward, Signal: sig}
	}
	if due(r.run.killAt, now) {
		r.run.killAt = time.Time{}
		return Step{Action: Kill}
	}
	return Step{Until: earliest(r.run.heldUntil, r.run.killAt)}
}

// Started records that the command runs.
func (r *Rules) Started(now time.Time) {
	r.phase, r.run.startedAt, r.forkFailures = running, now, 0
	r.attempts++
}

// StartFailed records that it could not be started. A transient failure is tried
// again for a while, and is not a run.
func (r *Rules) StartFailed(now time.Time, code exit.Code, transient bool) {
	if r.forkFailures++; r.forkFailures == 1 {
		r.forkFailedAt = now
	}
	if transient && now.Sub(r.forkFailedAt) < forkPatience {
		r.startAt = now.Add(backoff(r.forkFailures))
		return
	}
	r.decide(CannotStart, code, 0)
}

// Signalled records a signal that we received.
func (r *Rules) Signalled(now time.Time, sig syscall.Signal) {
	switch {
	case r.phase == finished:
	case sig == r.policy.RestartSignal:
		// It never calls off a stop that came first, but it may renew its own window.
		if !r.stopPending(now) || r.windowOpen(now) {
			r.run.requestedAt = now
		}
	case r.phase == running:
		r.signalledWhileRunning(now, sig)
	case !terminates(sig):
		// There is no command to take it.
	case r.windowOpen(now):
		// The run that this asks for is the coming one.
		r.run, r.startAt = run{}, now
	case r.attempts == 0:
		r.decide(Stopped, r.reported(exit.Signalled(sig)), 0)
	default:
		r.decide(Stopped, r.verdict.Code, r.verdict.Ran)
	}
}

func (r *Rules) signalledWhileRunning(now time.Time, sig syscall.Signal) {
	if sig == syscall.SIGQUIT {
		r.run.quitAt = now
	} else if terminates(sig) {
		r.run.stopping = true
	}
	release := now.Add(r.policy.StopDelay)
	switch {
	// Holding TERM past the window would turn a restart into a stop.
	case sig != syscall.SIGTERM, r.policy.StopDelay == 0, r.windowOpen(now) && !r.windowOpen(release):
		r.pass(sig, now)
	case r.run.heldUntil.IsZero():
		r.run.heldUntil = release
	}
}

func (r *Rules) pass(received syscall.Signal, now time.Time) {
	sig, mapped := r.policy.SignalMap[received]
	if !mapped {
		sig = received
	}
	if sig != 0 {
		r.run.outbox = append(r.run.outbox, sig)
	}
	if (received == syscall.SIGTERM || sig == syscall.SIGTERM) && r.policy.StopTimeout > 0 && r.run.killAt.IsZero() {
		r.run.killAt = now.Add(r.policy.StopTimeout)
	}
}

// Exited records the end of the run, and decides on it.
func (r *Rules) Exited(now time.Time, end process.Event) Verdict {
	code, ran := r.reported(end.Code), now.Sub(r.run.startedAt)
	if r.policy.ResetAfter > 0 && ran > r.policy.ResetAfter {
		r.counted = 0
	}
	reason := r.judge(now, end, ran)
	r.run, r.startAt = run{}, now
	if reason == Failed && ran < quickFailure {
		r.quickFailures++
	} else {
		r.quickFailures = 0
	}
	if reason == Failed {
		r.counted++
		r.startAt = now.Add(max(r.policy.Delay, backoff(r.quickFailures-1)))
	}
	r.decide(reason, code, ran)
	return r.verdict
}

func (r *Rules) judge(now time.Time, end process.Event, ran time.Duration) Reason {
	// The terminal sends Ctrl-C and Ctrl-\ straight to the command.
	typed := end.Foreground && (end.Code == exit.Signalled(syscall.SIGINT) || end.Signal == syscall.SIGQUIT)
	switch {
	case r.windowOpen(now):
		return Requested
	case r.stopPending(now), typed:
		return Stopped
	case r.reported(end.Code) == exit.OK:
		return Succeeded
	case terminates(end.Signal):
		return Terminated
	case slices.Contains(r.policy.FatalCodes, end.Code):
		return FatalCode
	case ran < r.policy.FastFail:
		return FailedFast
	case r.policy.Runs > 0 && r.counted+1 >= r.policy.Runs:
		return RunsUsedUp
	}
	return Failed
}

func (r *Rules) decide(reason Reason, code exit.Code, ran time.Duration) {
	r.phase, r.verdict = finished, Verdict{reason, code, ran, max(r.attempts-1, 0)}
	if reason.Restarts() {
		r.phase, r.verdict.Restarts = pausing, r.attempts
	}
}

func (r *Rules) reported(code exit.Code) exit.Code {
	if slices.Contains(r.policy.SuccessCodes, code) {
		return exit.OK
	}
	return code
}

func (r *Rules) windowOpen(now time.Time) bool {
	return !r.run.requestedAt.IsZero() && (r.policy.RestartWindow == 0 || now.Sub(r.run.requestedAt) <= r.policy.RestartWindow)
}

func (r *Rules) stopPending(now time.Time) bool {
	return r.run.stopping || !r.run.quitAt.IsZero() && now.Sub(r.run.quitAt) < quitMemory
}

func terminates(sig syscall.Signal) bool {
	return sig == syscall.SIGTERM || sig == syscall.SIGINT || sig == syscall.SIGQUIT
}

// For due and earliest, the zero time is never.
func due(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
