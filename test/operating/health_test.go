package operating

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cronha/cronha/test/harness"
)

// hang is the status of an app that never answers.
const hang = 0

// app is the service beside an elector.
type app struct {
	*httptest.Server
	status atomic.Int64
	// stumbling makes every other answer a failure.
	stumbling atomic.Bool
}

func startApp(t *testing.T, status int64) *app {
	a := &app{}
	a.status.Store(status)
	var probes atomic.Int64
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch status := int(a.status.Load()); {
		case r.URL.Path == "/login":
		case a.stumbling.Load() && probes.Add(1)%2 == 1:
			w.WriteHeader(http.StatusInternalServerError)
		case status == hang:
			<-r.Context().Done()
		default:
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
		}
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *app) setting() string { return "CRONHA_HEALTH_URL=" + a.URL + "/health" }

func TestPrimaryHandsOverAfterALeaseOfFailures(t *testing.T) {
	t.Parallel()
	for name, breakDown := range map[string]func(*app){
		"errors":    func(a *app) { a.status.Store(http.StatusServiceUnavailable) },
		"redirects": func(a *app) { a.status.Store(http.StatusFound) },
		"hangs":     func(a *app) { a.status.Store(hang) },
		"is gone":   (*app).Close,
	} {
		t.Run("the app "+name, func(t *testing.T) {
			f, _ := startFleet(t, lease)
			service := startApp(t, http.StatusNoContent)
			_, elector := f.Primary("a", service.setting())
			b, _ := f.Standby("b")
			broke := time.Now()
			breakDown(service)
			b.AwaitPrimary()
			// A probe may have been on its way already.
			if waited := time.Since(broke); waited < lease/2 {
				t.Errorf("a handed over after only %s", waited)
			}
			if site := b.Status().Site("a"); site.Healthy || len(site.Electors) != 1 {
				t.Errorf("want a unhealthy with its elector, got %+v", site)
			}
			elector.AwaitStderr("health_url")
			// Or else a liveness probe would restart the sidecar for its app's fault.
			elector.AwaitStatus("/healthz", http.StatusOK)
			f.ExpectLeaders("a", "b")
		})
	}
}

func TestOccasionalFailuresDoNotMoveTheRole(t *testing.T) {
	f, _ := startFleet(t, lease)
	service, preferred := startApp(t, http.StatusOK), startApp(t, http.StatusOK)
	a, _ := f.Primary("a", service.setting())
	service.stumbling.Store(true)
	preferred.stumbling.Store(true)
	f.Standby("b", preferred.setting(), "CRONHA_PRIORITY=1")
	expectSteady(f, a, 2.5)
}

func TestSiteCompetesOnlyWhileItsAppIsUp(t *testing.T) {
	f, redis := startFleet(t, lease)
	service := startApp(t, http.StatusServiceUnavailable)
	a, _ := f.Standby("a", service.setting(), "CRONHA_PRIORITY=1")
	f.Throughout(1, "there is no primary", func() bool { return redis.Get(primaryKey) == "" })
	f.Primary("b")
	service.status.Store(http.StatusOK)
	a.AwaitPrimary()
	f.ExpectLeaders("b", "a")
}

func TestSiteKeepsTheRoleWhileOneOfItsAppsIsUp(t *testing.T) {
	f, _ := startFleet(t, lease)
	service := startApp(t, http.StatusOK)
	a, _ := f.Primary("a")
	pod := harness.NewSite(t, "a", f.Backend, "CRONHA_TIMEOUT_SEC="+lease.String(), service.setting())
	pod.Join()
	pod.AwaitPrimary()
	f.Standby("b")
	service.Close()
	harness.Eventually(t, "the pod with the dead app is not ready", func() bool { return !pod.HasFlag() })
	expectSteady(f, a, 1)
}
