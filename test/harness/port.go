package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
	"testing"
)

// These ports lie below the range that the kernel gives to outgoing
// connections, and clear of every default of Redis and memcached.
const firstPort, portCount = 17000, 9000

const loopback = "127.0.0.1"

// FreePort reserves a loopback TCP port until the test ends. The reservation is
// the UDP port of the same number: it holds against other test processes, and
// while the port's server is down.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		reservation, err := net.ListenPacket("udp4", hostPort(loopback, port))
		if err != nil {
			continue
		}
		if canBind(port) {
			t.Cleanup(func() { _ = reservation.Close() })
			return port
		}
		_ = reservation.Close()
	}
	t.Fatal("cannot find a free port")
	return 0
}

// FreeAddr is FreePort as host:port. Nothing listens there.
func FreeAddr(t testing.TB) string {
	t.Helper()
	return hostPort(loopback, FreePort(t))
}

// canBind does not listen: a child forked meanwhile would keep a listener, and
// with it the port, until its exec.
func canBind(port int) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(fd) }()
	return syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
