package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

// activity is the present and the recent past of one queue, or of several together.
type activity struct {
	store.Lane
	periods           []store.Period
	Completed, Failed int64 // in those periods
}

func (a *activity) add(stats job.QueueStats, periods []store.Period) {
	a.Pending, a.Scheduled, a.Running = a.Pending+stats.Pending, a.Scheduled+stats.Scheduled, a.Running+stats.Running
	if age := stats.OldestAgeSecs; age != nil && (a.OldestAgeSecs == nil || *age > *a.OldestAgeSecs) {
		a.OldestAgeSecs = age
	}
	for i, p := range periods {
		sum := &a.periods[i]
		sum.Completed, sum.Failed, sum.Retried, sum.Waiting = sum.Completed+p.Completed, sum.Failed+p.Failed, sum.Retried+p.Retried, sum.Waiting+p.Waiting
		a.Completed, a.Failed = a.Completed+p.Completed, a.Failed+p.Failed
	}
}

// Sparkline draws the jobs that ended.
func (a *activity) Sparkline() plot { return newPlot(a.periods, failed, completed) }

// FailureRate is the share of the jobs that ended that failed.
func (a *activity) FailureRate() string {
	return fmt.Sprintf("%.1f%%", 100*float64(a.Failed)/float64(max(1, a.Completed+a.Failed)))
}

// FIFO is that setting, or "" if it is off.
func (a *activity) FIFO() string { return *cmp.Or(a.Settings.FIFO, new("")) }

// State says in a word or two whether the queue can run its jobs.
func (a *activity) State() string {
	switch {
	case a.Paused:
		return "paused"
	case a.Polled || a.Running > 0:
		return "polling"
	case a.Pending > 0:
		return "no_worker"
	default:
		return "idle"
	}
}

type queuesPage struct {
	frame
	Reach   reach
	Reaches []reach
	Total   activity
	Charts  []chart
	Queues  []*activity
	Omitted int
}

// survey reads the activity of one queue, or of all if queue is nil.
func (v *visit) survey(queue *string) (*queuesPage, error) {
	p := &queuesPage{Reach: v.reach(), Reaches: reaches}
	window := p.Reach.window()
	lanes, lanesErr := v.store.Lanes(v, v.Tenant, queue)
	trends, trendsErr := v.store.Trends(v, v.Tenant, queue, window)

	p.Total.periods = make([]store.Period, window.Periods)
	for _, lane := range lanes {
		p.Total.add(lane.QueueStats, trends[lane.Queue])
		a := &activity{Lane: lane, periods: make([]store.Period, window.Periods)}
		a.add(job.QueueStats{}, trends[lane.Queue])
		p.Queues = append(p.Queues, a)
	}
	rate := "jobs per " + strings.TrimPrefix(plural(window.Step.Minutes(), "minute"), "1 ")
	p.Charts = []chart{
		newChart("Throughput", rate, window, p.Total.periods, completed),
		newChart("Failures", rate, window, p.Total.periods, failed, retried),
		newChart("Backlog", "jobs due", window, p.Total.periods, waiting),
	}
	return p, cmp.Or(lanesErr, trendsErr)
}

func (v *visit) overview() error { return v.showQueues("overview", "Overview") }

func (v *visit) queues() error { return v.showQueues("queues", "Queues") }

func (v *visit) showQueues(name, title string) error {
	p, err := v.survey(nil)
	if err != nil {
		return err
	}
	p.Queues = slices.DeleteFunc(p.Queues, func(a *activity) bool { return !containsFold(a.Queue, v.field("name")) })
	if p.Omitted = max(0, len(p.Queues)-pageSize); p.Omitted > 0 {
		slices.SortStableFunc(p.Queues, func(a, b *activity) int { return cmp.Compare(b.Pending, a.Pending) })
		p.Queues = p.Queues[:pageSize]
	}
	return v.show(name, title, p)
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (v *visit) queue() error {
	queue := v.r.PathValue("queue")
	if err := job.CheckQueue("queue", queue); err != nil {
		return err
	}
	p, err := v.survey(&queue)
	if err != nil {
		return err
	}
	if len(p.Queues) == 0 {
		return fault.Missing("queue", queue)
	}
	return v.show("queue", queue, p)
}

func (v *visit) pauseQueue() error {
	until, err := v.later("for_secs")
	if err != nil {
		return err
	}
	return v.relay("POST /queues/{queue}/pause", job.Encode(object{"until": until}), "The queue is paused.", stay)
}

func (v *visit) setLimits() error {
	rate := func(name string) any {
		if v.field(name) == "" {
			return nil
		}
		return object{"limit": v.number(name), "per_secs": v.number(name + "_secs")}
	}
	return v.relay("PUT /queues/{queue}/settings", job.Encode(object{
		"concurrency": v.number("concurrency"), "rate": rate("rate"),
		"key_concurrency": v.number("key_concurrency"), "key_rate": rate("key_rate"),
		"fifo": v.text("fifo"), "events": v.field("events") != "",
	}), "The limits are saved.", stay)
}
