package process

import (
	"errors"
	"syscall"
	"time"

	"github.com/cronha/cronha/pkg/exit"
)

const (
	anyChild = -1
	// reapSlice is how long reaping may keep signals waiting.
	reapSlice = 20 * time.Millisecond
)

// reap collects the children that have ended. It leaves reapDue set if it ran
// out of time.
func (s *Supervisor) reap() {
	s.reapDue = false
	began := time.Now()
	for count := 1; s.collect(anyChild); count++ {
		if count%64 != 0 || time.Since(began) < reapSlice {
			continue
		}
		// The kernel walks past every live child to find a dead one, which is
		// quadratic in a crowd. Asking for each process by number is not.
		if table := openTable(); table.native() {
			for _, pid := range table.numbers() {
				s.collect(pid)
			}
		}
		s.reapDue = true
		return
	}
}

// collect takes one child's change of state, and reports whether there was one.
func (s *Supervisor) collect(which int) bool {
	var status syscall.WaitStatus
	pid, err := syscall.Wait4(which, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
	if which == anyChild && errors.Is(err, syscall.ECHILD) {
		s.childless, s.strangers = true, strangers{}
	}
	switch {
	case pid != s.pid || !s.running:
	case status.Stopped():
		if !s.stopping {
			s.commandStopped(status.StopSignal())
		}
	default:
		s.running, s.exitIsNew = false, true
		s.exit = Event{Kind: Exited, Code: exit.Code(status.ExitStatus())}
		if status.Signaled() {
			s.exit.Signal, s.exit.Code = status.Signal(), exit.Signalled(status.Signal())
		}
		s.exit.Foreground = s.terminal.foreground() == s.group()
	}
	return pid > 0
}
