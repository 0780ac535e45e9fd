package process

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/pkg/exit"
)

const (
	shortestPause = time.Millisecond
	longestPause  = 100 * time.Millisecond
)

// Stop ends a run: the command, if it still runs, and all its descendants. They
// get plan.First, and plan.Second after plan.Grace. It returns when they are
// gone, but for those that we may not signal, and costs nothing if none is left.
//
// It takes the place of the Exited event. Signals that arrive meanwhile are kept
// for Next.
func (s *Supervisor) Stop(plan StopPlan) Stopped {
	var result Stopped
	s.stopping = true
	if !s.childless && !s.signalUntil(plan.First, time.Now().Add(plan.Grace)) {
		result.Forced = true
		if plan.Second == syscall.SIGKILL || !s.signalUntil(plan.Second, time.Now().Add(KillMargin)) {
			result.Survivors = s.kill()
		}
	}
	if result.Code = s.exit.Code; s.running {
		result.Code = exit.Failed
	}
	s.stopping, s.exitIsNew = false, false
	s.Release()
	return result
}

// signalUntil signals the run once, and reports whether it ended by the deadline.
// What a process starts in order to shut down is spared while its parent lives.
func (s *Supervisor) signalUntil(sig syscall.Signal, deadline time.Time) bool {
	signalled := map[int]bool{}
	for round := 0; !s.childless; round++ {
		began := time.Now()
		members := s.members()
		if len(members) == 0 && !s.running {
			break
		}
		// Signalling the group also catches a fork that the listing missed.
		wholeGroup := round == 0 && s.signalOwnGroup(sig)
		for _, m := range members {
			if round > 0 && (!m.child || signalled[m.pid]) {
				continue
			}
			if signalled[m.pid] = true; !wholeGroup || groupOf(m.pid) != s.pid {
				_ = syscall.Kill(m.pid, sig)
			}
			if m.stopped {
				_ = syscall.Kill(m.pid, syscall.SIGCONT)
			}
		}
		until := nextRound(round, began)
		if until.Before(deadline) {
			s.reapUntil(until)
			continue
		}
		s.reapUntil(deadline)
		return s.childless
	}
	return true
}

// kill sends KILL until nothing is left that can be killed, and counts the rest.
func (s *Supervisor) kill() (survivors int) {
	s.signalOwnGroup(syscall.SIGKILL)
	for round, quiet := 0, 0; !s.childless; round++ {
		began := time.Now()
		var immune []member
		dying := false
		killedGroups := map[int]bool{s.terminal.group: true}
		for _, m := range s.members() {
			// A process that forks and exits in a loop outruns a listing, but not a
			// signal to its group. In a session of its own, the group is all ours.
			if group := groupOf(m.pid); group > 1 && !killedGroups[group] && sessionOf(m.pid) != sessionOf(0) {
				killedGroups[group] = true
				_ = syscall.Kill(-group, syscall.SIGKILL)
			}
			if errors.Is(syscall.Kill(m.pid, syscall.SIGKILL), syscall.EPERM) && !m.zombie {
				immune = append(immune, m)
			} else if !m.zombie || m.child {
				dying = true
			}
		}
		if dying || s.running && syscall.Kill(s.pid, syscall.SIGKILL) == nil {
			quiet = 0
		} else if quiet++; quiet == 2 {
			s.strangers.add(immune)
			return len(immune)
		}
		s.reapUntil(nextRound(round, began))
	}
	return 0
}

// signalOwnGroup signals the group that was made for the command, if it is still
// the command's: once it is empty, its number may be given to a stranger.
func (s *Supervisor) signalOwnGroup(sig syscall.Signal) bool {
	return s.terminal.sharing != joined && s.pid > 1 && isChild(unix.P_PGID, s.pid) && syscall.Kill(-s.pid, sig) == nil
}

// nextRound spaces out the listings, so that they take a bounded share of time.
func nextRound(round int, began time.Time) time.Time {
	return time.Now().Add(max(min(shortestPause<<min(round, 10), longestPause), 2*time.Since(began)))
}

func (s *Supervisor) reapUntil(deadline time.Time) {
	for {
		s.poll(deadline, true)
		if s.childless || !time.Now().Before(deadline) {
			return
		}
	}
}
