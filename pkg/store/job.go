package store

import (
	"context"
	"slices"

	"github.com/cronha/cronha/pkg/exit"
)

// LockKey names a job.
type LockKey string

// Tick names one scheduled run of a job, on every site.
type Tick string

// Token is a run's fencing number, in decimal. A later run has a greater one.
type Token string

// State is how far a run has come.
type State string

// The states of a run.
const (
	Running State = "running"
	Success State = "success"
	Failure State = "failure"
	Lost    State = "lost" // it started, and never reported an end
)

// Run is one attempt at a job. Of a tick that succeeded, only State, Site and
// Token are kept.
type Run struct {
	Nonce Nonce `json:"nonce"`
	Site  Site  `json:"site"`
	Tick  Tick  `json:"tick,omitempty"`
	// Lifetime is how long its lock lasts after each renewal.
	Lifetime Millis `json:"lifetime"`
	// FailedAt lists the sites whose earlier attempts at this run failed.
	FailedAt []Site `json:"failed_at,omitempty"`

	Token   Token     `json:"token,omitempty"`
	State   State     `json:"state,omitempty"`
	Started Instant   `json:"started,omitempty"`
	Ended   Instant   `json:"ended,omitempty"` // of a lost run: its last renewal
	Code    exit.Code `json:"code,omitempty"`
}

// Failures lists the sites where this run has failed or been lost, in any attempt.
func (r *Run) Failures() []Site {
	if (r.State == Failure || r.State == Lost) && !slices.Contains(r.FailedAt, r.Site) {
		return append(slices.Clone(r.FailedAt), r.Site)
	}
	return r.FailedAt
}

// Claim asks for a job's lock. It is granted only to an eligible site, while
// the lock is free and not held back, and then only if the caller needs no look
// at the facts first: by default, if its tick is unknown.
type Claim struct {
	Run      Run  `json:"run"`
	Anywhere bool `json:"anywhere"`
	// Lookback also withholds the lock if the last run started this recently.
	Lookback Millis `json:"lookback,omitempty"`
	// LookOnly withholds it in any case.
	LookOnly bool `json:"look_only"`
	// Revision overrides all that, if no run has started or ended since the facts that gave it.
	Revision *int `json:"revision,omitempty"`
	// Ping asks the lock's holder to renew at once.
	Ping bool `json:"ping"`
}

// Facts is the answer to a claim: the granted run, or else what is in the way.
type Facts struct {
	Granted *Run

	Now      Instant
	Revision int

	Primary    Site // empty if there is none
	Drained    bool
	Eligible   bool // the site is not drained, and is primary or need not be
	HasElector bool `json:"has_elector"`

	// Holdback is how much longer newcomers get nothing. Recovering says that
	// the reason is a known restart or failover.
	Holdback   Millis
	Recovering bool

	// Foreign says that another program holds the lock.
	Foreign bool
	// Holder is the run that has not ended. If it stays silent it is given up
	// after HolderAwaited; each renewal moves HolderExpires.
	Holder        *Run
	HolderAwaited Millis  `json:"holder_awaited"`
	HolderExpires Instant `json:"holder_expires"`

	Last   *Run // the latest run that has ended
	Ticked *Run `json:"tick"` // the latest attempt at the claim's tick
}

// Claim sends one claim. Sent again under the same nonce, it finds its own grant.
func (s *Store) Claim(ctx context.Context, key LockKey, claim Claim) (Facts, error) {
	return change[Facts](ctx, s, operation{"claim", key}, claim)
}

type report struct {
	Run    Run  `json:"run"`
	Strict bool `json:"strict,omitempty"`
}

// Renew extends a granted run's lock, or takes it back if it is free. A strict
// run takes it back only where Redis has forgotten it.
func (s *Store) Renew(ctx context.Context, key LockKey, run Run, strict bool) (held bool, err error) {
	reply, err := change[struct{ Held bool }](ctx, s, operation{"renew", key}, report{run, strict})
	return reply.Held, err
}

// Finish records a run's State, Ended and Code, and releases its lock.
func (s *Store) Finish(ctx context.Context, key LockKey, run Run) error {
	_, err := change[struct{}](ctx, s, operation{"finish", key}, report{Run: run})
	return err
}

// IsBusy tells whether a job is, or may still be, running at site.
func (s *Store) IsBusy(ctx context.Context, site Site) (bool, error) {
	return change[bool](ctx, s, operation{name: "busy"}, order{Site: site, Lease: ToMillis(s.Lease().Duration())})
}
