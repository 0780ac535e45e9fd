//go:build bench && linux

package bench

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/test/harness"
)

// supervisor is a way to run the probe. Its command may keep files in dir.
type supervisor struct {
	name    string
	command func(dir string) harness.Command
}

// supervisors knows how each program is told to run the probe.
type supervisors struct {
	row
	probe string
}

func (r row) supervisors() supervisors {
	probe := filepath.Join(r.TempDir(), "probe")
	r.execute(harness.Command{Path: r.installed("cc"), Args: []string{"-O2", "-static", "-o", probe, "testdata/probe.c"}})
	return supervisors{r, probe}
}

func (s supervisors) wrapper(path string, env ...string) supervisor {
	return supervisor{filepath.Base(path), func(string) harness.Command {
		return harness.Command{Path: path, Args: []string{s.probe}, Env: slices.Clone(env)}
	}}
}

func (s supervisors) restarter() supervisor {
	return s.wrapper(s.ours("restarter"), "RESTARTER_RETRIES=0")
}

// cInit reaps orphans where it needs telling, as restarter does by itself.
func (s supervisors) cInit(name string) supervisor {
	return s.wrapper(s.installed(name), "TINI_SUBREAPER=1")
}

// service is runit's or s6's, with no shell between it and the probe.
func (s supervisors) service(name string) supervisor {
	path := s.installed(name)
	return supervisor{name, func(dir string) harness.Command {
		s.must("make a service", os.Symlink(s.probe, filepath.Join(dir, "run")))
		return harness.Command{Path: path, Args: []string{dir}}
	}}
}

func (s supervisors) onTmpfs(by supervisor) supervisor {
	return supervisor{by.name + " on tmpfs", func(string) harness.Command { return by.command(s.tmpfsDir()) }}
}

func (s supervisors) supervisord() supervisor {
	path := s.installed("supervisord")
	return supervisor{"supervisord", func(dir string) harness.Command {
		config := filepath.Join(dir, "supervisord.conf")
		text := "[supervisord]\nnodaemon=true\nchildlogdir=.\n[program:probe]\nautorestart=true\nstartsecs=0\ncommand=" + s.probe + "\n"
		s.must("write "+config, os.WriteFile(config, []byte(text), 0o600))
		return harness.Command{Path: path, Args: []string{"-c", config}, Dir: dir}
	}}
}

// supervised is a supervisor with its probe running.
type supervised struct {
	row
	*harness.Process
	fifo   int
	latest probeReport
}

// probeReport is struct report in testdata/probe.c.
type probeReport struct {
	Pid          int64
	At, LastExit time.Duration
}

func (r row) supervise(by supervisor) *supervised {
	dir := r.TempDir()
	r.must("make a file", os.WriteFile(filepath.Join(dir, "exit"), make([]byte, 16), 0o600))
	r.must("make a FIFO", unix.Mkfifo(filepath.Join(dir, "reports"), 0o600))
	fifo, err := unix.Open(filepath.Join(dir, "reports"), unix.O_RDWR|unix.O_CLOEXEC, 0)
	r.must("open the FIFO", err)
	r.Cleanup(func() { _ = unix.Close(fifo) })

	command := by.command(dir)
	command.Env = append(command.Env, "PROBE_DIR="+dir)
	s := &supervised{row: r, Process: harness.Start(r.T, command), fifo: fifo}
	s.await()
	return s
}

func (s *supervised) await() probeReport {
	s.awaitInput(s.fifo, "the probe's report")
	data := make([]byte, binary.Size(s.latest))
	n, err := unix.Read(s.fifo, data)
	s.must("read the probe's report", err)
	_, err = binary.Decode(data[:n], binary.NativeEndian, &s.latest)
	s.must("decode the probe's report", err)
	return s.latest
}

// order signals the probe itself, and returns the next report.
func (s *supervised) order(signal unix.Signal) probeReport {
	s.must("signal the probe", unix.Kill(int(s.latest.Pid), signal))
	return s.await()
}
