package harness

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BaseEnv is all that a process inherits: a PATH with the built binaries first,
// and the race detector's settings.
func BaseEnv() []string {
	return []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
}

// Command says what to start.
type Command struct {
	Name  string // in failure messages; the default is the program's name
	Path  string
	Args  []string
	Env   []string // added to BaseEnv; the last value of a variable wins
	Dir   string
	Stdin io.Reader
	// Crowd keeps the process in the test's session. Linux shares the CPU out by
	// session, so hundreds of sessions would starve the test and its proxies.
	Crowd bool
}

// Process is a started program whose output is captured.
type Process struct {
	t   testing.TB
	cmd *exec.Cmd
	// Files, because a pipe would stay open as long as any descendant lives.
	stdout, stderr *os.File
	name           string
	started, ended time.Time
	done           chan struct{}
}

// Result is how a process ended.
type Result struct {
	// Code is the exit code, or minus the signal that killed the process.
	Code           int
	Stdout, Stderr string
	Started, Ended time.Time
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d, stdout %q, stderr %q", r.Code, r.Stdout, r.Stderr)
}

// Start starts a process that is killed when the test ends. If the test has
// failed by then, its output is logged.
func Start(t testing.TB, command Command) *Process {
	t.Helper()
	p, err := spawn(command)
	must(t, "start "+command.Path, err)
	p.t = t
	t.Cleanup(func() {
		state := "still running"
		if p.Exited() {
			state = fmt.Sprintf("%s at %s", p.cmd.ProcessState, p.ended.UTC().Format(clockFormat))
		}
		p.Kill()
		if strings.Contains(p.Stderr(), "WARNING: DATA RACE") {
			t.Errorf("%s has a data race", p.name)
		}
		if t.Failed() {
			t.Logf("%s %q: started at %s, %s\n%s", p.name, command.Args,
				p.started.UTC().Format(clockFormat), state, tail(p.Stdout()+p.Stderr()))
		}
		p.closeOutput()
	})
	return p
}

// Execute runs a process to its end and keeps nothing but the result, for
// callers that start thousands. It hands the live process to started, which may
// be nil, and kills it after Patience.
func Execute(command Command, started func(*Process)) (Result, error) {
	p, err := spawn(command)
	if err != nil {
		return Result{}, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	defer p.closeOutput()
	if started != nil {
		started(p)
	}
	select {
	case <-p.done:
		return p.result(), nil
	case <-time.After(Patience):
		p.Kill()
		return p.result(), fmt.Errorf("%s %q did not end: %s", p.name, command.Args, p.result())
	}
}

func spawn(command Command) (*Process, error) {
	p := &Process{cmd: exec.Command(command.Path, command.Args...), name: command.Name, done: make(chan struct{})}
	if p.name == "" {
		p.name = filepath.Base(command.Path)
	}
	var err error
	if p.stdout, err = unnamedFile(); err == nil {
		p.stderr, err = unnamedFile()
	}
	if err == nil {
		p.cmd.Env, p.cmd.Dir, p.cmd.SysProcAttr = append(BaseEnv(), command.Env...), command.Dir, processAttributes()
		if command.Crowd {
			p.cmd.SysProcAttr.Setsid, p.cmd.SysProcAttr.Setpgid = false, true
		}
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = command.Stdin, p.stdout, p.stderr
		p.started = time.Now()
		err = p.cmd.Start()
	}
	if err != nil {
		p.closeOutput()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait()
		p.ended = time.Now()
		close(p.done)
	}()
	return p, nil
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal signals the process, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Freeze stops the process, as a paused virtual machine would.
func (p *Process) Freeze() { p.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends TERM and waits.
func (p *Process) Stop() Result {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and fails the test if it never does.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("timed out waiting until %s ends", p.name)
	}
	return p.result()
}

// Stdout returns what the process has written there so far.
func (p *Process) Stdout() string { return contents(p.stdout) }

// Stderr returns what the process has written there so far.
func (p *Process) Stderr() string { return contents(p.stderr) }

// AwaitStderr waits until the process has written text to stderr.
func (p *Process) AwaitStderr(text string) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprintf("%s logs %q", p.name, text), func() bool { return strings.Contains(p.Stderr(), text) })
}

func (p *Process) result() Result {
	code := p.cmd.ProcessState.ExitCode()
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = -int(status.Signal())
	}
	return Result{Code: code, Stdout: p.Stdout(), Stderr: p.Stderr(), Started: p.started, Ended: p.ended}
}

func (p *Process) closeOutput() {
	_ = p.stdout.Close()
	_ = p.stderr.Close()
}

func unnamedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "cronha-output-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func contents(file *os.File) string {
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return string(text)
}

const clockFormat = "15:04:05.000"

func tail(text string) string {
	const limit = 6000
	if len(text) > limit {
		return "[...]" + text[len(text)-limit:]
	}
	return text
}
