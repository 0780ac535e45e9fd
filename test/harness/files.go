package harness

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t testing.TB, action string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("cannot %s: %v", action, err)
	}
}

// shortTempDir is t.TempDir without the test's name in it, which could make a
// path too long for a Unix socket.
func shortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cronha-test-")
	must(t, "make a folder", err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, "write "+name, os.WriteFile(path, []byte(text), 0o600))
	return path
}
