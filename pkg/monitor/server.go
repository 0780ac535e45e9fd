// Package monitor serves an elector's health and the whole fleet's metrics over
// HTTP. It only reads, and on a connection of its own, so that no request can
// delay a renewal.
package monitor

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

const (
	readTimeout   = 5 * time.Second
	scrapeTimeout = 5 * time.Second
	writeTimeout  = 30 * time.Second
	idleTimeout   = 2 * time.Minute
)

// Elector is what the endpoints report on.
type Elector interface {
	IsPrimary() bool
	IsConnected() bool
}

// NewServer returns a server that reads the fleet through s, which nothing else may use.
func NewServer(elector Elector, s *store.Store, logger *logging.Logger) *http.Server {
	scraper := &scraper{elector: elector, idle: make(chan *store.Store, 1), log: logger}
	scraper.idle <- s
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", verdict(func() bool { return true }, "alive", ""))
	mux.Handle("GET /readyz", verdict(elector.IsConnected, "Redis answers", "Redis does not answer"))
	for _, method := range []string{http.MethodGet, http.MethodOptions} { // OPTIONS is HAProxy's default
		mux.Handle(method+" /primary", verdict(elector.IsPrimary, "primary", "standby"))
		mux.Handle(method+" /standby", verdict(func() bool { return !elector.IsPrimary() }, "standby", "primary"))
	}
	mux.Handle("GET /metrics", scraper)
	return &http.Server{
		Handler: mux, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: 16 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
}

func verdict(holds func() bool, yes, no string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if holds() {
			fmt.Fprintln(w, yes)
		} else {
			http.Error(w, no, http.StatusServiceUnavailable)
		}
	}
}

type scraper struct {
	elector Elector
	idle    chan *store.Store // lends the store to one scrape at a time
	log     *logging.Logger
}

func (s *scraper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.read(r.Context())
	if err != nil {
		s.log.Debug("cannot read the fleet for a scrape", logging.Cause(err))
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_ = writeMetrics(w, s.elector.IsPrimary(), fleet) // fails only if the client has gone
}

func (s *scraper) read(ctx context.Context) (*store.Fleet, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	select {
	case lent := <-s.idle:
		defer func() { s.idle <- lent }()
		fleet, err := lent.Fleet(ctx)
		if err != nil {
			return nil, err
		}
		return &fleet, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
