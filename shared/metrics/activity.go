// Package metrics defines what QueueFlow exports to Prometheus. No label holds a tenant or any
// part of a job.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const namespace = "queueflow"

var buckets = []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}

// Activity counts what this process has committed.
type Activity struct {
	JobsCreated, JobsCompleted, JobsFailed, JobsRetried, JobsDeadLettered prometheus.Counter
	WorkflowsCreated, WorkflowsCompleted, WorkflowsFailed                 prometheus.Counter
	HandlerDuration, QueueWait                                            prometheus.Histogram
}

// NewActivity makes the counters and, unless the registry is nil, registers them.
func NewActivity(registry prometheus.Registerer) *Activity {
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help})
	}
	histogram := func(name, help string) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets})
	}
	return &Activity{
		JobsCreated:        counter("jobs_created_total", "Jobs created."),
		JobsCompleted:      counter("jobs_completed_total", "Jobs completed."),
		JobsFailed:         counter("jobs_failed_total", "Jobs that failed for good."),
		JobsRetried:        counter("jobs_retried_total", "Retries scheduled after a failure or an expired lease."),
		JobsDeadLettered:   counter("jobs_dead_lettered_total", "Dead letters written."),
		WorkflowsCreated:   counter("workflows_created_total", "Workflows created."),
		WorkflowsCompleted: counter("workflows_completed_total", "Workflows completed."),
		WorkflowsFailed:    counter("workflows_failed_total", "Workflows that failed, wholly or in part."),
		HandlerDuration:    histogram("handler_duration_seconds", "Time from a lease to its worker's complete or fail."),
		QueueWait:          histogram("job_queue_wait_seconds", "Time from a job being due to its lease."),
	}
}
