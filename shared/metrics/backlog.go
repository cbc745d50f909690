package metrics

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/queueflow/queueflow/shared/job"
)

const scrapeTimeout = 5 * time.Second

// Snapshot is the state of the database at one scrape.
type Snapshot struct {
	Queues     []job.QueueStats // over all tenants
	Tallies    []Tally
	HorizonAge int64 // transactions since the oldest snapshot that vacuum must respect
}

// Tally is all that has ever happened on a queue, whichever process did it.
type Tally struct {
	Queue                               string
	Created, Completed, Failed, Retried int64
}

// Backlog is a collector that reads a Snapshot at each scrape.
type Backlog func(context.Context) (Snapshot, error)

var (
	storeUp    = describe("store_up", "1 if the database answered this scrape.")
	horizonAge = describe("vacuum_horizon_age_transactions", "Age of the oldest open snapshot. Vacuum cannot remove anything newer.")
	pending    = describe("queue_pending_jobs", "Jobs that are due and waiting.", "queue")
	scheduled  = describe("queue_scheduled_jobs", "Jobs that are due later.", "queue")
	running    = describe("queue_running_jobs", "Jobs that are leased.", "queue")
	oldest     = describe("queue_oldest_pending_age_seconds", "How long the longest-waiting job has been due.", "queue")
	paused     = describe("queue_paused", "1 if every tenant of the queue has paused it.", "queue")
	created    = describe("queue_jobs_created_total", "Jobs created, by any process.", "queue")
	completed  = describe("queue_jobs_completed_total", "Jobs completed, through any process.", "queue")
	failed     = describe("queue_jobs_failed_total", "Jobs that failed for good, through any process.", "queue")
	retried    = describe("queue_jobs_retried_total", "Retries after a reported failure, through any process.", "queue")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prometheus.BuildFQName(namespace, "", name), help, labels, nil)
}

// Describe implements prometheus.Collector.
func (Backlog) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, horizonAge, pending, scheduled, running, oldest, paused, created, completed, failed, retried} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (read Backlog) Collect(out chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	snapshot, err := read(ctx)
	if err != nil {
		slog.Warn("cannot read queue metrics", "error", err)
		set(storeUp, 0)
		return
	}
	set(storeUp, 1)
	set(horizonAge, snapshot.HorizonAge)
	for _, t := range snapshot.Tallies {
		for desc, value := range map[*prometheus.Desc]int64{created: t.Created, completed: t.Completed, failed: t.Failed, retried: t.Retried} {
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), t.Queue)
		}
	}
	for _, q := range snapshot.Queues {
		var age, isPaused int64
		if q.OldestAgeSecs != nil {
			age = *q.OldestAgeSecs
		}
		if q.Paused {
			isPaused = 1
		}
		set(pending, q.Pending, q.Queue)
		set(scheduled, q.Scheduled, q.Queue)
		set(running, q.Running, q.Queue)
		set(oldest, age, q.Queue)
		set(paused, isPaused, q.Queue)
	}
}
