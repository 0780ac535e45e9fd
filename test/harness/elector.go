package harness

import (
	"io"
	"net/http"
	"os"
	"time"
)

// Elector is a `cronha elect` that serves its endpoints.
type Elector struct {
	*Process
	Addr string
}

// Serve starts an elector, and returns when it is alive, whatever Redis does.
func (s *Site) Serve(options ...string) *Elector {
	s.t.Helper()
	address := FreeAddr(s.t)
	e := &Elector{s.Elect(append([]string{"--listen", address}, options...)...), address}
	e.AwaitStatus("/healthz", http.StatusOK)
	return e
}

// Join starts an elector, and returns when it has reached Redis.
func (s *Site) Join(options ...string) *Elector {
	s.t.Helper()
	e := s.Serve(options...)
	e.AwaitStatus("/readyz", http.StatusOK)
	return e
}

// AwaitRenewal waits until the flag file shows a lease that was asked for after this call.
func (s *Site) AwaitRenewal() {
	s.t.Helper()
	since := time.Now()
	Eventually(s.t, s.ID+" has renewed its lease", func() bool {
		info, err := os.Stat(s.Flag)
		return err == nil && info.ModTime().After(since)
	})
}

// Request returns an endpoint's status and body, or zero and why there is none.
func (e *Elector) Request(method, path string) (status int, body string) {
	e.t.Helper()
	request, err := http.NewRequest(method, "http://"+e.Addr+path, nil)
	must(e.t, "make a request", err)
	client := http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(e.t, "read "+path, err)
	return response.StatusCode, string(text)
}

// AwaitStatus waits until a GET of path gives the status.
func (e *Elector) AwaitStatus(path string, want int) {
	e.t.Helper()
	Eventually(e.t, path+" answers "+http.StatusText(want), func() bool {
		if e.Exited() {
			e.t.Fatalf("the elector ended: %s", e.Wait())
		}
		status, _ := e.Request(http.MethodGet, path)
		return status == want
	})
}
