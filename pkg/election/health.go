package election

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

// healthCheck polls a URL beside the bids, so that a slow answer delays no renewal.
type healthCheck struct {
	url    string
	lease  store.Lease
	log    *logging.Logger
	client http.Client
	// failingSince is nil while the URL passes, and zero if it never has.
	failingSince atomic.Pointer[time.Time]
}

func newHealthCheck(url string, lease store.Lease, log *logging.Logger) *healthCheck {
	return &healthCheck{url: url, lease: lease, log: log, client: http.Client{
		Timeout:       lease.Duration() / 2,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// start returns after the first probe.
func (h *healthCheck) start(ctx context.Context) {
	if h.url == "" {
		return
	}
	if strings.HasPrefix(h.url, "https") {
		store.TrustBundledRoots()
	}
	h.poll(ctx, time.Time{})
	go func() {
		for store.Sleep(ctx, h.lease.RenewEvery()) {
			h.poll(ctx, time.Now())
		}
	}()
}

func (h *healthCheck) poll(ctx context.Context, began time.Time) {
	err := h.probe(ctx)
	switch {
	case ctx.Err() != nil:
	case err == nil && h.failingSince.Swap(nil) != nil:
		h.log.Info("health_url passes")
	case err != nil && h.failingSince.CompareAndSwap(nil, &began):
		h.log.Warn("health_url fails", logging.Cause(err))
	}
}

func (h *healthCheck) probe(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.url, nil)
	if err != nil {
		return errors.New("cannot parse the URL")
	}
	response, err := h.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the URL, which may hold a secret
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

func (h *healthCheck) state(now time.Time) store.Health {
	switch since := h.failingSince.Load(); {
	case since == nil:
		return store.Passing
	case now.Sub(*since) < h.lease.Duration():
		return store.Failing
	}
	return store.Down
}
