package monitor

import (
	"bufio"
	"io"

	model "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/cronha/cronha/pkg/store"
)

// writeMetrics writes the text format. The fleet is nil if Redis did not answer.
func writeMetrics(w io.Writer, isPrimary bool, fleet *store.Fleet) error {
	out := exposition{bufio.NewWriter(w)}
	out.family("cronha_primary", "Whether this elector's site is primary.", gauge(oneIf(isPrimary)))
	out.family("cronha_redis_up", "Whether Redis answered this scrape.", gauge(oneIf(fleet != nil)))
	if fleet == nil {
		return out.Flush()
	}
	out.family("cronha_primary_present", "Whether any site is primary.", gauge(oneIf(fleet.Primary != nil)))
	out.family("cronha_primary_changes_total", "Times that the role has gone to another site.", counter(fleet.Changes))

	perJob := func(name, help string, value func(store.Job) float64) {
		metrics := make([]*model.Metric, len(fleet.Jobs))
		for i, job := range fleet.Jobs {
			metrics[i] = gauge(value(job), lockKeyLabel(job))
		}
		out.family(name, help, metrics...)
	}
	perJob("cronha_job_running", "Whether a run holds the job's lock.",
		func(job store.Job) float64 { return oneIf(job.Running != nil) })
	perJob("cronha_job_last_start_timestamp_seconds", "When the latest run started.",
		func(job store.Job) float64 { return unixSeconds(job.Latest().Started) })
	perJob("cronha_job_last_success_timestamp_seconds", "When a run last ended well, or 0 if none has.",
		func(job store.Job) float64 { return unixSeconds(job.Succeeded) })
	perJob("cronha_job_last_duration_seconds", "How long the last ended run took, or 0 if none has ended.",
		func(job store.Job) float64 {
			if job.Last == nil {
				return 0
			}
			return job.Last.Ended.Sub(job.Last.Started).Seconds()
		})

	success, failure, lost := outcomeLabel(store.Success), outcomeLabel(store.Failure), outcomeLabel(store.Lost)
	runs := make([]*model.Metric, 0, 3*len(fleet.Jobs))
	for _, job := range fleet.Jobs {
		key := lockKeyLabel(job)
		runs = append(runs, counter(job.Success, key, success), counter(job.Failure, key, failure), counter(job.Lost, key, lost))
	}
	out.family("cronha_job_runs_total", "Runs that have ended, by outcome.", runs...)
	return out.Flush()
}

// exposition leaves errors to its writer, which keeps the first for Flush.
type exposition struct{ *bufio.Writer }

func (e exposition) family(name, help string, metrics ...*model.Metric) {
	if len(metrics) == 0 {
		return
	}
	kind := model.MetricType_GAUGE
	if metrics[0].Counter != nil {
		kind = model.MetricType_COUNTER
	}
	_, _ = expfmt.MetricFamilyToText(e.Writer, &model.MetricFamily{Name: &name, Help: &help, Type: &kind, Metric: metrics})
}

func gauge(value float64, labels ...*model.LabelPair) *model.Metric {
	return &model.Metric{Label: labels, Gauge: &model.Gauge{Value: &value}}
}

func counter(value int, labels ...*model.LabelPair) *model.Metric {
	return &model.Metric{Label: labels, Counter: &model.Counter{Value: new(float64(value))}}
}

func lockKeyLabel(job store.Job) *model.LabelPair {
	return &model.LabelPair{Name: new("lock_key"), Value: new(string(job.Key))}
}

func outcomeLabel(outcome store.State) *model.LabelPair {
	return &model.LabelPair{Name: new("outcome"), Value: new(string(outcome))}
}

func unixSeconds(instant store.Instant) float64 { return float64(instant) / 1000 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
