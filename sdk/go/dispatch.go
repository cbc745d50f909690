package queueflow

import (
	"context"
	"crypto/rand"
	"maps"
	"runtime"
	"slices"
	"time"
)

const (
	// reportsInFlight keeps the database busy while one reply is read and the next exchange filled.
	reportsInFlight = 3

	// Outcomes are gathered for as long as they come less than gatherGap apart, up to gatherLimit.
	gatherGap   = 30 * time.Microsecond
	gatherLimit = 5 * time.Millisecond
)

// lane is the purpose of an exchange. Lanes never wait for each other.
type lane int

const (
	reportLane    lane = iota // outcomes, and a claim for the room that they freed
	pollLane                  // a claim that waits for work
	heartbeatLane             // heartbeats for everything held
	notesLane                 // heartbeats with progress and logs
	laneCount
)

// flight is an exchange on its way.
type flight struct {
	lane    lane
	jobs    []*heldJob // the subject of each report
	reports []Report
	maxJobs int
	reply   ExchangeReply
	err     error
}

// room is how many jobs the next exchange may claim. A job gives up its place
// as soon as its outcome is on its way.
func (c *coordinator) room() int {
	if c.phase != working {
		return 0
	}
	return max(0, min(c.opts.Concurrency+c.prefetch-c.active-c.unsent()-c.claiming, maxItems))
}

// unsent counts the finished jobs that still hold their places. With a
// ReportDelay, a whole exchange of them may wait outside.
func (c *coordinator) unsent() int {
	if c.opts.ReportDelay > 0 {
		return max(0, len(c.outbox)-maxItems)
	}
	return len(c.outbox)
}

// lingers reports whether the outbox is to wait for more, and sees to it that the wait ends.
func (c *coordinator) lingers() bool {
	if c.opts.ReportDelay == 0 || c.delayOver || c.phase != working || len(c.outbox) >= maxItems {
		return false
	}
	if c.delay == nil {
		c.delay = time.After(c.opts.ReportDelay)
	}
	return true
}

// mayReport lets outcomes go at once if none are in flight. Otherwise they wait
// for that answer, as in a group commit, unless they fill an exchange of their own.
func (c *coordinator) mayReport() bool {
	switch flying := c.inFlight[reportLane]; {
	case len(c.outbox) == 0 || flying == reportsInFlight || c.lingers():
		return false
	case flying == 0:
		return true
	default:
		return len(c.outbox) >= min(c.capacity/2, maxItems)
	}
}

func (c *coordinator) sendReports() {
	if c.mayReport() || c.mayPoll() {
		c.gather()
	}
	for c.mayReport() {
		jobs, reports := c.takeOutcomes()
		ex := Exchange{Reports: reports}
		// What did not fit has waited as long as what did.
		c.delayOver = c.delayOver && len(c.outbox) > 0
		if c.opts.ReportDelay == 0 {
			ex.MaxJobs = c.room()
		}
		c.launch(reportLane, jobs, ex)
	}
}

// takeOutcomes takes what one exchange can carry from the outbox, and returns the subject of each report.
func (c *coordinator) takeOutcomes() (jobs []*heldJob, reports []Report) {
	n := fitting(c.outbox, (*heldJob).size)
	jobs, reports = make([]*heldJob, 0, n), make([]Report, 0, n)
	taken := 0
	for _, job := range c.outbox[:n] {
		if len(reports)+job.reportCount() > maxItems {
			break
		}
		if job.lastNotes != nil {
			jobs, reports = append(jobs, job), append(reports, *job.lastNotes)
			job.lastNotes = nil
		}
		jobs, reports = append(jobs, job), append(reports, job.outcome)
		taken++
	}
	c.outbox = slices.Delete(c.outbox, 0, taken)
	return jobs, reports
}

// gather yields to the runners while they keep finishing jobs. An exchange
// costs about the same whatever it carries, so sending one for the first of a
// burst would waste it. A lone job is never kept waiting.
func (c *coordinator) gather() {
	start := time.Now()
	for last := start; c.active > 0 && len(c.outbox) < maxItems; {
		runtime.Gosched()
		now := time.Now()
		for range len(c.finished) {
			c.finish(<-c.finished)
			last = now
		}
		if now.Sub(last) > gatherGap || now.Sub(start) > gatherLimit {
			return
		}
	}
}

// mayPoll leaves the claiming to the next report if there is going to be one.
func (c *coordinator) mayPoll() bool {
	return c.room() > 0 && c.unsent() == 0 && c.inFlight[pollLane] == 0
}

func (c *coordinator) poll() {
	if c.mayPoll() {
		c.launch(pollLane, nil, Exchange{MaxJobs: c.room(), Wait: c.patience()})
	}
}

func (c *coordinator) sendHeartbeats() {
	for jobs := range slices.Chunk(slices.Collect(maps.Keys(c.held)), maxItems) {
		ex := Exchange{Reports: make([]Report, len(jobs))}
		for i, job := range jobs {
			ex.Reports[i] = job.Extended(c.opts.LeaseTerm)
		}
		c.launch(heartbeatLane, jobs, ex)
	}
}

func (c *coordinator) launch(lane lane, jobs []*heldJob, ex Exchange) {
	if ex.MaxJobs > 0 {
		ex.ClaimID, ex.Term = rand.Text(), c.opts.LeaseTerm
	}
	c.claiming += ex.MaxJobs
	c.inFlight[lane]++

	go func() {
		ctx, interrupt := c.callCtx, c.callCtx
		switch lane {
		case pollLane:
			interrupt = c.pollCtx
		case heartbeatLane:
			// By then newer heartbeats have taken over.
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, c.opts.LeaseTerm)
			defer cancel()
		}
		f := &flight{lane: lane, jobs: jobs, reports: ex.Reports, maxJobs: ex.MaxJobs}
		f.reply, f.err = c.deliver(ctx, interrupt, ex)
		c.landed <- f
	}()
}
