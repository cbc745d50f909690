package soak

import (
	"fmt"
	"slices"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// A property is something that must hold of every run.
type property string

const (
	nothingLost    property = "every acknowledged job exists"
	wholeBatches   property = "a batch exists whole or not at all"
	onePerKey      property = "no key made two jobs"
	endsOnce       property = "every job ends once, as its worker said"
	noStaleReport  property = "no stale report was accepted"
	withinLimits   property = "no limit was exceeded"
	inOrder        property = "FIFO keys ran in order"
	oncePerTick    property = "each occurrence ran once"
	oncePerStep    property = "each step ran once"
	countsAreRight property = "every count equals the rows"
	drained        property = "everything drains unaided"
)

// violations holds the first few breaches of each property.
type violations map[property][]string

// checker is evidence, indexed.
type checker struct {
	*evidence
	deliveries map[string][]*delivery // by job
	found      violations
}

// check judges a run by its evidence alone.
func check(e *evidence) violations {
	c := &checker{evidence: e, deliveries: deliveriesIn(e.exchanges), found: violations{}}
	c.checkCreates()
	c.checkDedupe()
	c.checkEndings()
	c.checkDeliveries()
	c.checkLimits()
	c.checkSchedules()
	c.checkWorkflows()
	c.checkCounts()
	return c.found
}

func (c *checker) breach(p property, format string, args ...any) {
	if len(c.found[p]) < 5 {
		c.found[p] = append(c.found[p], fmt.Sprintf(format, args...))
	}
}

// jobsBy groups the jobs, oldest first, leaving out those for which group gives "".
func (e *evidence) jobsBy(group func(*row) string) map[string][]*row {
	groups := map[string][]*row{}
	for _, j := range e.jobs {
		if name := group(j); name != "" {
			groups[name] = append(groups[name], j)
		}
	}
	for _, jobs := range groups {
		slices.SortFunc(jobs, func(a, b *row) int { return a.created.Compare(b.created) })
	}
	return groups
}

func (c *checker) checkCounts() {
	want, live := queueflow.Stats{JobsCreated: len(c.jobs), WorkflowsCreated: len(c.flows)}, 0
	for _, j := range c.jobs {
		want.JobsRetried += j.retries
		switch j.status {
		case queueflow.StatusCompleted:
			want.JobsCompleted++
		case queueflow.StatusFailed:
			want.JobsFailed++
		case queueflow.StatusCancelled:
		default:
			live++
			c.breach(drained, "job %s on %s is still %s", j.id, j.queue, j.status)
		}
	}
	for _, n := range c.deadLetters {
		want.JobsDeadLettered += n
	}
	for id, status := range c.flows {
		switch status {
		case queueflow.WorkflowCompleted:
			want.WorkflowsCompleted++
		case queueflow.WorkflowFailed, queueflow.WorkflowPartiallyFailed:
			want.WorkflowsFailed++
		default:
			c.breach(drained, "workflow %s is %s", id, status)
		}
	}
	if c.stats != want {
		c.breach(countsAreRight, "the stats are %+v, and the rows %+v", c.stats, want)
	}
	if liveJobs(c.queues) != live || live == 0 && slices.ContainsFunc(c.queues, hasWork) {
		c.breach(countsAreRight, "the queues are %+v, with %d jobs live", c.queues, live)
	}
}

func hasWork(q queueflow.QueueStats) bool {
	return q.Pending != 0 || q.Scheduled != 0 || q.Running != 0
}
