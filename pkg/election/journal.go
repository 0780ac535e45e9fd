package election

import (
	"slices"

	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

// journal logs an elector's changes of state, once each.
type journal struct {
	site store.Site
	log  *logging.Logger

	role       role
	primary    store.Site
	causes     []string // of the current outage
	flagBroken bool
}

type role string

const (
	primary role = "this site is primary"
	pending role = "this site has the lease, but its flag is down"
	standby role = "this site is standby"
	drained role = "this site is drained"
)

func (j *journal) answered(standing store.Standing) {
	if j.causes != nil {
		j.log.Info("Redis answers again")
	}
	j.causes = nil

	now := standby
	switch {
	case standing.Leading:
		now = primary
	case standing.Drain.Drained():
		now = drained
	case standing.Primary == j.site:
		now = pending
	}
	if now != j.role || (now == standby && standing.Primary != j.primary) {
		j.log.Info(string(now), logging.String("site", j.site), logging.String("primary", standing.Primary))
	}
	j.role, j.primary = now, standing.Primary
}

// causesPerOutage bounds the log of an outage whose errors all differ.
const causesPerOutage = 10

func (j *journal) failed(err error) {
	if len(j.causes) == causesPerOutage || slices.Contains(j.causes, err.Error()) {
		j.log.Debug("cannot bid for the lease", logging.Cause(err))
		return
	}
	j.causes = append(j.causes, err.Error())
	if store.IsRefusal(err) {
		j.log.Error("Redis refuses this elector; still trying", logging.Cause(err))
	} else {
		j.log.Warn("cannot bid for the lease; still trying", logging.Cause(err))
	}
}

func (j *journal) lapsed() {
	j.role = ""
	j.log.Warn("the lease could not be renewed in time; the flag is down", logging.String("site", j.site))
}

func (j *journal) flagged(err error) {
	if err != nil && !j.flagBroken {
		j.log.Error("the flag file does not show this site's role", logging.Cause(err))
	}
	j.flagBroken = err != nil
}

// lost logs the runs and returns their tokens.
func (j *journal) lost(jobs []store.Job) (tokens []store.Token) {
	for _, job := range jobs {
		run := job.Last
		j.log.Warn("a run was lost: it started and never reported an end",
			logging.String("event", "lost"), logging.String("lock_key", job.Key), logging.String("tick", run.Tick),
			logging.String("site", run.Site), logging.String("token", run.Token),
			logging.String("started", run.Started.String()))
		tokens = append(tokens, run.Token)
	}
	return tokens
}

func (j *journal) stopped(err error) {
	if err != nil {
		j.log.Warn("stopped without telling Redis; a lease of this site lapses by itself", logging.Cause(err))
		return
	}
	j.log.Info("stopped", logging.String("site", j.site))
}
