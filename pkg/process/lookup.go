package process

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/cronha/cronha/pkg/exit"
)

const (
	defaultPath = "/bin:/usr/bin"
	shell       = "/bin/sh"
)

// search calls try on each file that execvp would try, until one works.
func search(name string, try func(path string) error) error {
	var failure error = syscall.ENOENT
	for _, path := range candidates(name) {
		// A stat is far cheaper than a fork that fails.
		var file syscall.Stat_t
		err := syscall.Stat(path, &file)
		if err == nil && file.Mode&syscall.S_IFMT != syscall.S_IFREG {
			err = syscall.EACCES
		}
		if err == nil {
			err = try(path)
		}
		if err == nil {
			return nil
		}
		if absent(err) {
			continue
		}
		if failure = err; !errors.Is(err, syscall.EACCES) {
			break
		}
	}
	return fmt.Errorf("cannot run %q: %w", name, failure)
}

func candidates(name string) []string {
	if name == "" || strings.Contains(name, "/") {
		return []string{name}
	}
	path, set := os.LookupEnv("PATH")
	if !set {
		path = defaultPath
	}
	paths := strings.Split(path, ":")
	for i, dir := range paths {
		if dir == "" {
			dir = "."
		}
		paths[i] = dir + "/" + name
	}
	return paths
}

func absent(err error) bool {
	return isAny(err, syscall.ENOENT, syscall.ENOTDIR, syscall.ESTALE, syscall.ENODEV, syscall.ETIMEDOUT)
}

// Transient tells whether Start failed for want of processes, memory or
// descriptors, so that it may work in a moment.
func Transient(err error) bool {
	return isAny(err, syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE)
}

// StartCode is the exit code for an error from Start.
func StartCode(err error) exit.Code {
	_, fromKernel := errors.AsType[syscall.Errno](err)
	switch {
	case !fromKernel || Transient(err):
		return exit.Failed
	case absent(err):
		return exit.NotFound
	}
	return exit.NotExecutable
}

func isAny(err error, numbers ...syscall.Errno) bool {
	for _, number := range numbers {
		if errors.Is(err, number) {
			return true
		}
	}
	return false
}
