package harness

import "syscall"

// A session of its own keeps the developer's terminal out of the test.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
