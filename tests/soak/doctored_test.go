package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// Each forgery makes a clean run's evidence look as it would after one fault of the server's.
var forgeries = []struct {
	name   string
	breaks property
	forge  func(e *evidence)
}{
	{"a job vanishes", nothingLost, func(e *evidence) { delete(e.jobs, e.plain(Bulk).id) }},
	{"a payload changes", nothingLost, func(e *evidence) { e.plain(Bulk).Millis++ }},
	{"a workflow vanishes", nothingLost, func(e *evidence) { delete(e.flows, e.step("join").workflow) }},
	{"the last debounce is dropped", nothingLost, func(e *evidence) {
		jobs := e.jobsBy(func(j *row) string { return j.Dedupe })["debounce"]
		jobs[len(jobs)-1].status = queueflow.StatusCancelled
	}},
	{"half of an unanswered batch is stored", wholeBatches, func(e *evidence) {
		e.creates = append(e.creates, create{orders: []Order{e.plain(Bulk).Order, {Ref: "other half"}}})
	}},
	{"a repeat makes a second job", onePerKey, func(e *evidence) { e.twin(e.plain(Bulk)) }},
	{"a repeat makes a second workflow", onePerKey, func(e *evidence) { e.flows["twin"] = queueflow.WorkflowCompleted }},
	{"a unique key has two live jobs", onePerKey, func(e *evidence) { e.deduplicated("unique").ended = time.Now() }},
	{"a throttle lets two through", onePerKey, func(e *evidence) {
		first := e.deduplicated("throttle")
		second := e.twin(first)
		first.created, second.created, second.Ref = time.Unix(1, 0), time.Unix(2, 0), "second"
	}},
	{"a debounced job runs at once", onePerKey, func(e *evidence) {
		first := e.deduplicated("debounce")
		first.deliveries, first.started = 1, time.Time{}
	}},
	{"a job completes that no worker got", endsOnce, func(e *evidence) { e.twin(e.plain(Bulk)).Ref = "unseen" }},
	{"a job is given to two workers", endsOnce, func(e *evidence) { e.deliver(e.plain(Bulk), 1, time.Now(), time.Now()) }},
	{"a cancelled job completes", endsOnce, func(e *evidence) { e.cancels[e.plain(Bulk).id] = true }},
	{"a job is cancelled unasked", endsOnce, func(e *evidence) { e.plain(Bulk).status = queueflow.StatusCancelled }},
	{"a dead job has no letter", endsOnce, func(e *evidence) { clear(e.deadLetters) }},
	{"a follow-up is lost", endsOnce, func(e *evidence) { e.plain(Bulk).FollowUp = true }},
	{"an expired lease completes its job", noStaleReport, func(e *evidence) {
		j := e.plain(Bulk)
		j.deliveries, j.attempts = 2, []queueflow.Attempt{{Number: 1, Outcome: queueflow.OutcomeExpired}, {Number: 2, Outcome: queueflow.OutcomeCompleted}}
	}},
	{"an old lease takes a heartbeat", noStaleReport, func(e *evidence) { e.deliver(e.plain(Bulk), 0, time.Time{}, time.Now()) }},
	{"one job too many runs", withinLimits, func(e *evidence) { e.runTogether(Concurrency, limits[Concurrency].Concurrency+1) }},
	{"one too many of a key runs", withinLimits, func(e *evidence) { e.runTogether(KeyConcurrency, limits[KeyConcurrency].KeyConcurrency+1) }},
	{"two of a FIFO key run", withinLimits, func(e *evidence) { e.runTogether(FIFO, 2) }},
	{"one job too many starts", withinLimits, func(e *evidence) { e.runTogether(Rate, limits[Rate].Rate.Limit+1) }},
	{"one too many of a key starts", withinLimits, func(e *evidence) { e.runTogether(KeyRate, limits[KeyRate].KeyRate.Limit+1) }},
	{"a job jumps its line", inOrder, func(e *evidence) {
		e.find(func(j *row) bool { return j.queue == FIFO && j.key != "" }).created = time.Now()
	}},
	{"an occurrence fires twice", oncePerTick, func(e *evidence) { e.twin(e.firing()) }},
	{"an occurrence is skipped", oncePerTick, func(e *evidence) { delete(e.jobs, e.firing().id) }},
	{"a step runs twice", oncePerStep, func(e *evidence) { e.twin(e.step("each")) }},
	{"a step never runs", oncePerStep, func(e *evidence) { delete(e.jobs, e.step("join").id) }},
	{"a join starts early", oncePerStep, func(e *evidence) { e.step("each").ended = time.Now() }},
	{"a join misses a result", oncePerStep, func(e *evidence) { e.step("join").result.Items = Items[1:] }},
	{"a total is off by one", countsAreRight, func(e *evidence) { e.stats.JobsCompleted++ }},
	{"a slot leaks", countsAreRight, func(e *evidence) { e.queues[0].Running++ }},
	{"a job is stuck", drained, func(e *evidence) { e.plain(Bulk).status = queueflow.StatusPending }},
	{"a workflow is stuck", drained, func(e *evidence) { e.flows[e.step("join").workflow] = queueflow.WorkflowRunning }},
}

func requireForgeriesAreCaught(t *testing.T, clean *evidence) {
	for _, f := range forgeries {
		t.Run(f.name, func(t *testing.T) {
			forged := clean.clone()
			f.forge(forged)
			require.Contains(t, check(forged), f.breaks)
		})
	}
	require.Empty(t, check(clean), "each forgery has its own copy")
}

func (e *evidence) clone() *evidence {
	c := *e
	c.creates, c.exchanges, c.queues = slices.Clone(e.creates), slices.Clone(e.exchanges), slices.Clone(e.queues)
	c.cancels, c.flows, c.deadLetters, c.jobs = maps.Clone(e.cancels), maps.Clone(e.flows), maps.Clone(e.deadLetters), map[string]*row{}
	for id, j := range e.jobs {
		c.jobs[id] = new(*j)
	}
	return &c
}

// find returns the oldest job that fits.
func (e *evidence) find(fits func(*row) bool) (oldest *row) {
	for _, j := range e.jobs {
		if fits(j) && (oldest == nil || j.created.Before(oldest.created)) {
			oldest = j
		}
	}
	return oldest
}

// plain returns a job that completed at its first delivery, with a worker that heard so.
func (e *evidence) plain(queue string) *row {
	deliveries := deliveriesIn(e.exchanges)
	return e.find(func(j *row) bool {
		seen := deliveries[j.id]
		return j.queue == queue && j.status == queueflow.StatusCompleted && j.deliveries == 1 && !j.FollowUp && len(seen) == 1 && seen[0].accepted
	})
}

func (e *evidence) step(name string) *row {
	return e.find(func(j *row) bool { return strings.HasPrefix(j.step, name) })
}

func (e *evidence) deduplicated(mode string) *row {
	return e.find(func(j *row) bool { return j.Dedupe == mode })
}

func (e *evidence) firing() *row { return e.find(func(j *row) bool { return j.schedule != "" }) }

func (e *evidence) twin(j *row) *row {
	twin := new(*j)
	twin.id = fmt.Sprint("twin-", len(e.jobs))
	e.jobs[twin.id] = twin
	return twin
}

// deliver adds a lease that a worker got at one time, and extended at another.
func (e *evidence) deliver(j *row, number int, from, until time.Time) {
	lease := Lease{Token: "forged"}
	lease.Job.ID, lease.Job.Delivery = j.id, number
	e.exchanges = append(e.exchanges, Exchange{Sent: from, Ended: from, Leases: []Lease{lease}},
		Exchange{Sent: until, Reports: []Report{{JobID: j.id, Token: lease.Token, Action: "heartbeat", Code: 200}}})
}

// runTogether adds n jobs of one key that started together, after all the others had ended.
func (e *evidence) runTogether(queue string, n int) {
	start := time.Now().Add(time.Hour)
	for range n {
		j := e.twin(&row{queue: queue, key: "crowd", deliveries: 1, started: start})
		e.deliver(j, 1, start, start.Add(time.Second))
	}
}
