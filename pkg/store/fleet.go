package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// jobsPerPage keeps each script under a millisecond or so.
const jobsPerPage = 500

// Fleet is everything that Redis knows, sorted by name.
type Fleet struct {
	Now Instant
	// Primary is nil if there is none. Its Since is zero if no elector has seen it yet.
	Primary *Term
	// Changes counts how often the role has gone to another site.
	Changes int
	Sites   []SiteState
	Jobs    []Job
}

// SiteState is a site that has a live elector, is primary or is drained.
type SiteState struct {
	ID       Site
	Drained  bool
	Electors []Elector
}

// Job is the record of one lock key.
type Job struct {
	Key       LockKey `json:"lock"`
	Running   *Run
	Last      *Run    // the latest run that has ended
	Succeeded Instant // when a run last ended well

	Success, Failure, Lost int
}

// Latest returns the run that started last.
func (j Job) Latest() *Run { return cmp.Or(j.Running, j.Last) }

// lapse shows a run whose lock has lapsed as lost, before anyone has recorded that.
func (j *Job) lapse() {
	if j.Running != nil {
		j.Running.State, j.Running.Ended = Lost, j.Running.Started
		j.Last, j.Running = j.Running, nil
	}
}

func (s *Store) nameJobs(jobs []Job) {
	for i := range jobs {
		jobs[i].Key = s.options.Keys.lockKey(string(jobs[i].Key))
	}
}

// Fleet reads the sites and all jobs, a page at a time.
func (s *Store) Fleet(ctx context.Context) (Fleet, error) {
	overview, err := ask[struct {
		Head struct {
			Now     Instant
			Primary Site
			State   struct {
				Term    Term
				Changes int
			}
		}
		Sites  []SiteState
		Lapsed []LockKey
	}](ctx, s, s.scripts.view, operation{name: "overview"}, struct{}{})
	if err != nil {
		return Fleet{}, err
	}
	head := overview.Head
	fleet := Fleet{Now: head.Now, Changes: head.State.Changes, Sites: overview.Sites}
	if head.Primary != "" {
		fleet.Primary = &Term{Site: head.Primary}
		if head.State.Term.Site == head.Primary {
			fleet.Primary = &head.State.Term
		}
	}
	slices.SortFunc(fleet.Sites, func(a, b SiteState) int { return cmp.Compare(a.ID, b.ID) })

	jobs, err := s.allJobs(ctx)
	for _, name := range overview.Lapsed {
		// A run that began since the overview is not the one that lapsed.
		if job := jobs[name]; job != nil && job.Running != nil && job.Running.Started < head.Now {
			job.lapse()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		fleet.Jobs = append(fleet.Jobs, *jobs[name])
	}
	s.nameJobs(fleet.Jobs)
	return fleet, err
}

func (s *Store) allJobs(ctx context.Context) (map[LockKey]*Job, error) {
	type cursor struct {
		From  string `json:"from"`
		Limit int    `json:"limit"`
	}
	jobs := map[LockKey]*Job{}
	for from := "0"; from != ""; {
		page, err := ask[struct {
			Next string
			Jobs []*Job
		}](ctx, s, s.scripts.view, operation{name: "jobs"}, cursor{from, jobsPerPage})
		if err != nil {
			return nil, err
		}
		for _, job := range page.Jobs {
			jobs[job.Key] = job
		}
		from = page.Next
	}
	return jobs, nil
}

// History is a job's last runs, newest first.
type History struct {
	Now  Instant
	Runs []Run
}

const historyLength = 100

// History reads the last 100 runs of a job, the one under way included.
func (s *Store) History(ctx context.Context, key LockKey) (History, error) {
	reply, err := ask[struct {
		History
		Lapsed bool
		Jobs   []Job
	}](ctx, s, s.scripts.view, operation{"history", key}, struct{}{})
	for _, job := range reply.Jobs {
		if current := job.Running; current != nil {
			if reply.Lapsed {
				job.lapse()
			}
			// It may have been taken for lost before it came back.
			earlier := slices.DeleteFunc(reply.Runs, func(run Run) bool { return run.Token == current.Token })
			reply.Runs = append([]Run{*current}, earlier[:min(len(earlier), historyLength-1)]...)
		}
	}
	return reply.History, err
}
