package docs

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/test/harness"
)

// isolated runs body in a copy of this test that has its own network and mounts,
// so that the default addresses and paths are the test's to use.
func isolated(t *testing.T, body func()) {
	if os.Getenv(binariesVariable) != "" {
		raiseLoopback(t)
		body()
		return
	}
	self, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*harness.Patience)
	defer cancel()
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(ctx, self, "-test.v", "-test.run", only)
	cmd.Env = append(os.Environ(), binariesVariable+"="+harness.Binary(""))
	// With Unshareflags, Go also keeps the new mounts from reaching the host.
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil && os.Geteuid() != 0 {
		t.Skipf("needs root or a user namespace: %v", err)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, output)
	}
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	must(t, err)
	must(t, unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request))
	if request.Uint16()&unix.IFF_UP == 0 {
		request.SetUint16(request.Uint16() | unix.IFF_UP)
		must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
	}
}

// emptySystemFolders hides the folders that the pages use behind empty ones.
func emptySystemFolders(t *testing.T) {
	for _, folder := range []string{"/etc", "/run", jobFolder} {
		must(t, unix.Mount("tmpfs", folder, "tmpfs", 0, ""))
	}
}

// heldOpen returns a path to the file that outlasts emptySystemFolders.
func heldOpen(t *testing.T, path string) string {
	file, err := os.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
}

// forward makes a server answer at a well-known address too.
func forward(t *testing.T, address, server string) {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pass(upstream, client)
			go pass(client, upstream)
		}
	}()
}
