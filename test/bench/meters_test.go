//go:build bench && linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/test/harness"
)

// monotonic reads the clock that the probe stamps.
func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}

// cpuTime is what all of a process's threads have used, to the nanosecond.
func (r row) cpuTime(pid int) time.Duration {
	var used unix.Timespec
	clock := ^int32(pid)<<3 | 2 // as clock_getcpuclockid makes it
	r.must("read a CPU clock", unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}

// awaitInput sleeps in the kernel: a wake-up through Go's poller takes longer, and varies more.
func (r row) awaitInput(fd int, what string) {
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 1000)
		if ready > 0 {
			return
		}
		if !errors.Is(err, unix.EINTR) {
			r.must("wait for "+what, err)
		}
	}
	r.Fatal("timed out waiting for", what)
}

// watch returns a function that waits, once, for one of these inotify events on path.
func (r row) watch(path string, events uint32) (await func() time.Time) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	r.must("start inotify", err)
	_, err = unix.InotifyAddWatch(fd, path, events)
	r.must("watch "+path, err)
	return func() time.Time {
		defer unix.Close(fd)
		r.awaitInput(fd, "a change of "+path)
		return time.Now()
	}
}

// timed measures a command from before its fork until it is reaped. It must succeed.
func (r row) timed(name string, command harness.Command) contender {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	r.must("open "+os.DevNull, err)
	stderr, err := os.Create(filepath.Join(r.TempDir(), "stderr"))
	r.must("make a file", err)
	r.Cleanup(func() { _, _ = null.Close(), stderr.Close() })
	argv := append([]string{command.Path}, command.Args...)
	attributes := &syscall.ProcAttr{
		Dir: command.Dir, Env: append(harness.BaseEnv(), command.Env...),
		Files: []uintptr{null.Fd(), null.Fd(), stderr.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	}
	return contender{name, func() time.Duration {
		var status syscall.WaitStatus
		start := time.Now()
		pid, err := syscall.ForkExec(command.Path, argv, attributes)
		if err == nil {
			_, err = syscall.Wait4(pid, &status, 0, nil)
		}
		took := time.Since(start)
		if err != nil || status != 0 {
			text, _ := os.ReadFile(stderr.Name())
			r.Fatalf("cannot run %q: %v, exit %d\n%s", argv, err, status.ExitStatus(), text)
		}
		return took
	}}
}

// number finds the number that pattern captures.
func (r row) number(text, pattern string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		r.Fatalf("cannot find %s in %q", pattern, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	r.must("read "+pattern, err)
	return value
}

func (r row) procField(file, field string) float64 {
	text, err := os.ReadFile(file)
	r.must("read "+file, err)
	return r.number(string(text), `(?m)^`+field+`:\s*(\d+)`)
}

// memory returns a process's resident memory, and the part that no other copy of it could share.
func (r row) memory(pid int) (resident, private float64) {
	file := fmt.Sprintf("/proc/%d/smaps_rollup", pid)
	return r.procField(file, "Rss") * 1024 / 1e6, r.procField(file, "Anonymous") * 1024 / 1e6
}

// wakeUps counts the times that any thread of a process has gone to sleep.
func (r row) wakeUps(pid int) (total float64) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	if len(threads) == 0 {
		r.Fatalf("cannot count the wake-ups of process %d: it is gone", pid)
	}
	for _, thread := range threads {
		total += r.procField(thread, "voluntary_ctxt_switches")
	}
	return total
}

func describeMachine() string {
	var system unix.Utsname
	_ = unix.Uname(&system)
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	return fmt.Sprintf("%d cores of %s, Linux %s, %s.\n",
		runtime.NumCPU(), model, unix.ByteSliceToString(system.Release[:]), runtime.Version())
}
