// Package exit names the exit codes that restarter and cronha share. Any other
// code is the command's own.
package exit

import "syscall"

// Code is a process exit status.
type Code int

// The codes that the two programs choose themselves.
const (
	OK            Code = 0
	No            Code = 1   // the answer to a yes-or-no question
	Usage         Code = 2   // bad usage or settings; nothing was started
	TimedOut      Code = 124 // the maximum run time ended the command
	Failed        Code = 125 // the wrapper could not do its job
	NotExecutable Code = 126
	NotFound      Code = 127
)

// Signalled is the code by which shells report death by sig.
func Signalled(sig syscall.Signal) Code { return Code(128 + int(sig)) }
