package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// stage starts the story's processes, and sees that none outlives it.
type stage struct {
	binDir, dir string
	actors      []*actor
}

// actor is a started process. Its output and error are for after done.
type actor struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	err            error
	done           chan struct{}
}

func (s *stage) start(env []string, program string, args ...string) *actor {
	a := &actor{cmd: exec.Command(filepath.Join(s.binDir, program), args...), done: make(chan struct{})}
	a.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	a.cmd.Dir, a.cmd.Stdout, a.cmd.Stderr = s.dir, &a.stdout, &a.stderr
	// Off the terminal, so that Ctrl-C comes to the demo and not to a child.
	a.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if a.err = a.cmd.Start(); a.err != nil {
		close(a.done)
		return a
	}
	s.actors = append(s.actors, a)
	go func() {
		a.err = a.cmd.Wait()
		close(a.done)
	}()
	return a
}

// clear relies on both programs taking their commands with them.
func (s *stage) clear() {
	for _, a := range s.actors {
		a.kill()
	}
}

func (a *actor) kill() {
	_ = a.cmd.Process.Kill()
	<-a.done
}

// succeed waits for exit 0, and returns what the process printed.
func (a *actor) succeed(ctx context.Context) (string, error) {
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-a.done:
	}
	if a.err != nil {
		return "", fmt.Errorf("cannot run %s: %w\n%s", filepath.Base(a.cmd.Path), a.err, &a.stderr)
	}
	return strings.TrimSpace(a.stdout.String()), nil
}

// until waits for something that the running process should bring about.
func (a *actor) until(ctx context.Context, what string, happened func() bool) error {
	const wait = 15 * time.Second
	deadline := time.After(wait)
	for !happened() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			a.kill()
			return fmt.Errorf("cannot see %s within %s\n%s", what, wait, &a.stderr)
		case <-a.done:
			return fmt.Errorf("cannot see %s: the process ended: %w\n%s", what, a.err, &a.stderr)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
