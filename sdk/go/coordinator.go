package queueflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"
)

const (
	// reportsInFlight lets one exchange be committed while the next is filled.
	reportsInFlight = 2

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
	laneCount
)

// flight is an exchange on its way.
type flight struct {
	lane    lane
	jobs    []*heldJob // the subject of each report
	maxJobs int
	reply   ExchangeReply
	err     error
}

// coordinator is the state of one call to Run. One goroutine owns it and never
// blocks on a handler or the network: runners and exchanges have goroutines of
// their own, and answer on channels.
//
// A job goes from a reply to todo, through a runner to finished, then by way of
// outbox into an exchange. It is held, and gets heartbeats, until that is answered.
type coordinator struct {
	*Worker
	capacity int

	handlerCtx context.Context // Run's values without its cancellation
	pollCtx    context.Context // ends when the worker stops claiming
	callCtx    context.Context // ends when Run returns
	stopPoll   context.CancelFunc

	todo     chan *heldJob
	finished chan finishedJob
	landed   chan *flight

	held     map[*heldJob]struct{}
	outbox   []*heldJob
	runners  int
	active   int // jobs in todo or with a runner
	claiming int // room promised to claims in flight
	inFlight [laneCount]int

	phase    phase
	deadline <-chan time.Time // of the phase
	err      error
}

func coordinate(ctx context.Context, w *Worker) error {
	capacity := w.opts.Concurrency + w.opts.Prefetch
	c := &coordinator{
		Worker:     w,
		capacity:   capacity,
		handlerCtx: context.WithoutCancel(ctx),
		todo:       make(chan *heldJob, capacity),
		finished:   make(chan finishedJob, capacity),
		landed:     make(chan *flight),
		held:       make(map[*heldJob]struct{}),
	}
	var stopCalls context.CancelFunc
	c.callCtx, stopCalls = context.WithCancel(c.handlerCtx)
	c.pollCtx, c.stopPoll = context.WithCancel(c.callCtx)

	c.loop(ctx)

	stopCalls()
	close(c.todo)
	for c.inFlight != [laneCount]int{} {
		c.inFlight[(<-c.landed).lane]--
	}
	if c.err == nil && len(c.held) > 0 {
		return fmt.Errorf("%w: %d jobs were left unreported until their leases expire", ErrUnavailable, len(c.held))
	}
	return c.err
}

func (c *coordinator) loop(ctx context.Context) {
	heartbeats := time.NewTicker(c.heartbeatInterval())
	defer heartbeats.Stop()

	for stop := ctx.Done(); ; {
		if ctx.Err() != nil {
			stop = nil
			c.advanceTo(draining)
		}
		c.skipIdlePhases()
		if c.phase == stopped {
			return
		}
		c.sendReports()
		c.poll()

		select {
		case f := <-c.finished:
			c.finish(f)
		case f := <-c.landed:
			c.land(f)
		case <-heartbeats.C:
			c.sendHeartbeats()
		case <-c.deadline:
			c.advanceTo(c.phase + 1)
		case <-stop:
		}
	}
}

// room is how many jobs the next exchange may claim.
func (c *coordinator) room() int {
	if c.phase != working {
		return 0
	}
	return min(c.capacity-c.active-c.claiming, maxItems)
}

// mayReport lets outcomes go at once if none are in flight. Otherwise they wait
// for that answer, as in a group commit, unless they fill an exchange of their own.
func (c *coordinator) mayReport() bool {
	switch flying := c.inFlight[reportLane]; {
	case len(c.outbox) == 0 || flying == reportsInFlight:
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
		n := fitting(c.outbox, func(job *heldJob) int { return job.outcome.size() })
		jobs := slices.Clone(c.outbox[:n])
		c.outbox = slices.Delete(c.outbox, 0, n)

		ex := Exchange{Reports: make([]Report, n)}
		for i, job := range jobs {
			ex.Reports[i] = job.outcome
		}
		// Claiming no more than was reported keeps the outbox from growing without bound.
		if len(c.outbox) > 0 {
			ex.MaxJobs = min(c.room(), n)
		} else {
			ex.MaxJobs = c.room()
		}
		c.launch(reportLane, jobs, ex)
	}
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
	return c.room() > 0 && len(c.outbox) == 0 && c.inFlight[pollLane] == 0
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
		f := &flight{lane: lane, jobs: jobs, maxJobs: ex.MaxJobs}
		f.reply, f.err = c.deliver(ctx, interrupt, ex)
		c.landed <- f
	}()
}

func (c *coordinator) land(f *flight) {
	c.claiming -= f.maxJobs
	c.inFlight[f.lane]--

	if f.err != nil {
		if isAnswer(f.err) {
			c.abort(f.err)
		}
		return
	}
	for _, lease := range f.reply.Leases {
		c.admit(lease)
	}
	for i, receipt := range f.reply.Receipts {
		if f.lane == heartbeatLane {
			c.heartbeatAnswered(f.jobs[i], receipt)
		} else {
			c.outcomeAnswered(f.jobs[i], receipt)
		}
	}
}

func (c *coordinator) admit(lease *Lease) {
	job := &heldJob{Lease: lease}
	job.ctx, job.cancel = context.WithCancelCause(c.handlerCtx)
	c.held[job] = struct{}{}
	if c.phase != working || c.active == c.capacity {
		c.conclude(job, job.Released(0))
		return
	}

	c.active++
	c.todo <- job
	if c.runners < min(c.active, c.opts.Concurrency) {
		c.runners++
		go c.runJobs(c.todo, c.finished)
	}
}

func (c *coordinator) finish(f finishedJob) {
	c.active--
	c.conclude(f.job, f.outcome)
}

// conclude queues a job's outcome, unless the job is lost or already has one.
func (c *coordinator) conclude(job *heldJob, outcome Report) {
	job.cancel(nil)
	if c.unconcluded(job) {
		job.outcome = outcome
		c.outbox = append(c.outbox, job)
	}
}

func (c *coordinator) unconcluded(job *heldJob) bool {
	_, held := c.held[job]
	return held && job.outcome.Action == ""
}

func (c *coordinator) heartbeatAnswered(job *heldJob, receipt Receipt) {
	if !c.unconcluded(job) {
		return // the heartbeat crossed the job's own report
	}
	switch err := receipt.Err(); {
	case receipt.Status == StatusCancelled:
		job.cancel(ErrJobCancelled)
		delete(c.held, job)
	case errors.Is(err, ErrConflict), errors.Is(err, ErrNotFound):
		c.log.Warn("queueflow: lease lost", "job", job.Job.ID, "task", job.Job.Task, "error", err)
		job.cancel(ErrLeaseLost)
		delete(c.held, job)
	}
}

func (c *coordinator) outcomeAnswered(job *heldJob, receipt Receipt) {
	err := receipt.Err()
	if errors.Is(err, ErrInvalid) && job.outcome.Action != ActionFail {
		// Running the job again would only produce the same report.
		job.outcome = job.Failed(Permanent(fmt.Errorf("the server refused to %s the job: %s", job.outcome.Action, receipt.Error)))
		c.outbox = append(c.outbox, job)
		return
	}
	if err != nil {
		c.log.Warn("queueflow: outcome discarded", "job", job.Job.ID, "task", job.Job.Task, "error", err)
	}
	delete(c.held, job)
}
