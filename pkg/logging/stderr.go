package logging

import (
	"bytes"
	"errors"
	"sync"
	"syscall"
	"time"
)

const (
	queuedLines  = 1024
	flushTimeout = 250 * time.Millisecond
)

// stderr hands lines to a goroutine, so that a full pipe stalls only that.
// Making the descriptor non-blocking instead would change it for the command too.
type stderr struct {
	start   sync.Once
	lines   chan []byte // nil until the first line, so a quiet run pays nothing
	flushed chan struct{}
}

func (s *stderr) Write(line []byte) (int, error) {
	s.start.Do(func() {
		s.lines, s.flushed = make(chan []byte, queuedLines), make(chan struct{})
		go s.drain()
	})
	select {
	case s.lines <- bytes.Clone(line):
	default:
	}
	return len(line), nil
}

func (s *stderr) drain() {
	for line := range s.lines {
		if line == nil {
			s.flushed <- struct{}{}
		}
		// Not os.Stderr: it kills the process on EPIPE.
		for len(line) > 0 {
			n, err := syscall.Write(syscall.Stderr, line)
			if err != nil && !errors.Is(err, syscall.EINTR) {
				break
			}
			line = line[max(n, 0):]
		}
	}
}

func (s *stderr) Sync() error {
	s.start.Do(func() {})
	if s.lines == nil {
		return nil
	}
	timeout := time.After(flushTimeout)
	select {
	case s.lines <- nil:
		select {
		case <-s.flushed:
		case <-timeout:
		}
	case <-timeout:
	}
	return nil
}
