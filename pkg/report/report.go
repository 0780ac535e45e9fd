// Package report shows the fleet and a job's history, as tables for people and
// as JSON for programs. Its types are the documented JSON. In a table, users'
// text cannot break a row or reach the terminal as a control code.
package report

import (
	"slices"
	"time"

	"github.com/cronha/cronha/pkg/exit"
	"github.com/cronha/cronha/pkg/store"
)

// Status is the output of "cronha status".
type Status struct {
	Now     time.Time `json:"now"`
	Primary *Primary  `json:"primary"`
	Sites   []Site    `json:"sites"`
	Jobs    []Job     `json:"jobs"`
}

// Primary is the site that holds the lease.
type Primary struct {
	ID       store.Site `json:"id"`
	Since    *time.Time `json:"since"`
	Promoted bool       `json:"promoted"`
}

// Site has a live elector, is primary or is drained.
type Site struct {
	ID       store.Site `json:"id"`
	Primary  bool       `json:"primary"`
	Priority int        `json:"priority"`
	Drained  bool       `json:"drained"`
	Healthy  bool       `json:"healthy"`
	Electors []Elector  `json:"electors"`
}

// Elector is one live "cronha elect".
type Elector struct {
	Host     string `json:"host"`
	Version  string `json:"version"`
	Priority int    `json:"priority"`
	Healthy  bool   `json:"healthy"`
}

// Job is one lock key.
type Job struct {
	LockKey     store.LockKey `json:"lock_key"`
	Running     *Run          `json:"running"`
	Last        *Run          `json:"last"`
	LastSuccess *time.Time    `json:"last_success"`
}

// Run is one attempt at a job.
type Run struct {
	Site            store.Site  `json:"site"`
	Tick            store.Tick  `json:"tick"`
	Token           store.Token `json:"token"`
	Outcome         store.State `json:"outcome"`
	ExitCode        *exit.Code  `json:"exit_code"`
	Started         time.Time   `json:"started"`
	DurationSeconds float64     `json:"duration_seconds"`
}

// History is the output of "cronha history".
type History struct {
	Now     time.Time     `json:"now"`
	LockKey store.LockKey `json:"lock_key"`
	Runs    []*Run        `json:"runs"`
}

// NewStatus describes a fleet.
func NewStatus(fleet store.Fleet) Status {
	status := Status{Now: fleet.Now.Time(), Sites: make([]Site, len(fleet.Sites)), Jobs: make([]Job, len(fleet.Jobs))}
	if term := fleet.Primary; term != nil {
		status.Primary = &Primary{term.Site, optionalTime(term.Since), term.Promoted}
	}
	for i, site := range fleet.Sites {
		status.Sites[i] = newSite(site, fleet.Primary != nil && fleet.Primary.Site == site.ID)
	}
	for i, job := range fleet.Jobs {
		status.Jobs[i] = Job{job.Key, newRun(job.Running, fleet.Now), newRun(job.Last, fleet.Now), optionalTime(job.Succeeded)}
	}
	return status
}

// NewHistory describes a job's runs.
func NewHistory(key store.LockKey, history store.History) History {
	runs := make([]*Run, len(history.Runs))
	for i := range runs {
		runs[i] = newRun(&history.Runs[i], history.Now)
	}
	return History{history.Now.Time(), key, runs}
}

func newSite(state store.SiteState, isPrimary bool) Site {
	site := Site{ID: state.ID, Primary: isPrimary, Drained: state.Drained, Electors: make([]Elector, len(state.Electors))}
	for i, elector := range state.Electors {
		site.Electors[i] = Elector{elector.Host, elector.Version, elector.Priority, elector.Health == store.Passing}
		if i == 0 || elector.Priority > site.Priority {
			site.Priority = elector.Priority
		}
	}
	site.Healthy = slices.ContainsFunc(site.Electors, func(elector Elector) bool { return elector.Healthy })
	return site
}

func newRun(run *store.Run, now store.Instant) *Run {
	if run == nil {
		return nil
	}
	described := &Run{Site: run.Site, Tick: run.Tick, Token: run.Token, Outcome: run.State, Started: run.Started.Time()}
	ended := run.Ended
	switch run.State {
	case store.Running:
		ended = max(now, run.Started)
	case store.Success, store.Failure:
		described.ExitCode = &run.Code
	}
	described.DurationSeconds = float64(ended-run.Started) / 1000
	return described
}

func optionalTime(instant store.Instant) *time.Time {
	if instant == 0 {
		return nil
	}
	return new(instant.Time())
}
