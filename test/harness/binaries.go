// Package harness builds the binaries and runs them, and the servers they talk
// to, for tests. Everything listens on loopback and ends with its test.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

var binDir string

// Main builds the named packages (such as "./cmd/restarter") as static
// binaries, then runs the tests. Call it from TestMain.
func Main(m *testing.M, packages ...string) {
	dir, err := os.MkdirTemp("", "cronha-bin-")
	if err == nil {
		// Some tests run the binaries as another user.
		err = os.Chmod(dir, 0o755)
	}
	if err == nil {
		build := exec.Command("go", append([]string{"build", "-trimpath", "-o", dir + "/"}, packages...)...)
		build.Dir, build.Env, build.Stderr = Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build the binaries:", err)
	} else {
		binDir = dir
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// Binary returns the path of a program that Main built.
func Binary(name string) string { return filepath.Join(binDir, name) }

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}
