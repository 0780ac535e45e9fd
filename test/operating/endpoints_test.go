package operating

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

const ok, unavailable = http.StatusOK, http.StatusServiceUnavailable

func expectStatuses(t *testing.T, elector *harness.Elector, method string, want map[string]int) {
	t.Helper()
	for path, status := range want {
		if got, body := elector.Request(method, path); got != status {
			t.Errorf("%s %s: want %d, got %d %q", method, path, status, got, body)
		}
	}
}

func TestEndpointsFollowTheRoleAndRedis(t *testing.T) {
	f, redis := startFleet(t, lease)
	_, a := f.Primary("a")
	_, b := f.Standby("b")
	expectStatuses(t, a, http.MethodGet, map[string]int{"/healthz": ok, "/readyz": ok, "/primary": ok, "/standby": unavailable})
	expectStatuses(t, b, http.MethodGet, map[string]int{"/healthz": ok, "/readyz": ok, "/primary": unavailable, "/standby": ok})
	// What load balancers send.
	for _, method := range []string{http.MethodHead, http.MethodOptions} {
		expectStatuses(t, a, method, map[string]int{"/primary": ok, "/standby": unavailable})
	}

	redis.Freeze()
	a.AwaitStatus("/readyz", unavailable)
	a.AwaitStatus("/primary", unavailable)
	expectStatuses(t, a, http.MethodGet, map[string]int{"/healthz": ok, "/standby": ok})
	redis.Thaw()
	a.AwaitStatus("/readyz", ok)
	a.AwaitStatus("/primary", ok)
}

func TestEndpointsNeedNoFlagFile(t *testing.T) {
	f, _ := startFleet(t, lease)
	_, elector := f.Standby("a", "CRONHA_FLAG_FILE_IS_PRIMARY=")
	elector.AwaitStatus("/primary", ok)
}

func TestEndpointsOnlyRead(t *testing.T) {
	f, _ := startFleet(t, lease)
	_, a := f.Primary("a")
	const refused, unknown = http.StatusMethodNotAllowed, http.StatusNotFound
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete} {
		expectStatuses(t, a, method, map[string]int{"/primary": refused, "/standby": refused, "/metrics": refused})
	}
	expectStatuses(t, a, http.MethodGet, map[string]int{"/": unknown, "/debug/pprof/": unknown, "/debug/vars": unknown})
}

func TestElectorThatCannotListenDoesNotCompete(t *testing.T) {
	f, _ := startFleet(t, lease)
	a, taken := f.Primary("a")
	f.Site("b").Cronha("elect", "--listen", taken.Addr).Expect(t, 125, "listen", taken.Addr)
	if sites := a.Status().Sites; len(sites) != 1 {
		t.Errorf("want only a, got %+v", sites)
	}
}

func send(t *testing.T, elector *harness.Elector, request string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", elector.Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprint(conn, request)
	return conn
}

func TestClientThatNeverFinishesItsRequestIsDropped(t *testing.T) {
	f, _ := startFleet(t, lease)
	_, a := f.Primary("a")
	conn := send(t, a, "GET /metrics HTTP/1.1\r\n")
	_ = conn.SetReadDeadline(time.Now().Add(harness.Patience))
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection is still open")
	}
}
