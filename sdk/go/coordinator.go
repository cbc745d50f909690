package queueflow

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// coordinator is the state of one call to Run. One goroutine owns it and never
// blocks on a handler or the network: runners and exchanges have goroutines of
// their own, and answer on channels.
//
// A job goes from a reply to todo, through a runner to finished, then by way of
// outbox into an exchange. It is held, and gets heartbeats, until that is answered.
type coordinator struct {
	*Worker
	capacity int
	prefetch int // the option's, or none while jobs have enforced timeouts

	handlerCtx context.Context // Run's values without its cancellation
	pollCtx    context.Context // ends when the worker stops claiming
	callCtx    context.Context // ends when Run returns
	stopPoll   context.CancelFunc

	todo     chan *heldJob
	finished chan finishedJob
	landed   chan *flight
	notesDue *alarm

	held     map[*heldJob]struct{}
	outbox   []*heldJob
	runners  int
	active   int // jobs in todo or with a runner
	claiming int // room promised to claims in flight
	inFlight [laneCount]int

	delay     <-chan time.Time // ends the outbox's ReportDelay
	delayOver bool

	phase    phase
	deadline <-chan time.Time // of the phase
	err      error
}

func coordinate(ctx context.Context, w *Worker) error {
	capacity := w.opts.Concurrency + w.opts.Prefetch
	c := &coordinator{
		Worker:     w,
		capacity:   capacity,
		prefetch:   w.opts.Prefetch,
		notesDue:   &alarm{rings: make(chan struct{}, 1)},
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
			c.resumePrefetch()
		case <-c.notesDue.rings:
			c.sendNotes()
		case <-c.delay:
			c.delay, c.delayOver = nil, true
		case <-c.deadline:
			c.advanceTo(c.phase + 1)
		case <-stop:
		}
	}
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
		if f.reports[i].Action == ActionHeartbeat {
			c.heartbeatAnswered(f.jobs[i], receipt)
		} else {
			c.outcomeAnswered(f.jobs[i], receipt)
		}
		if f.lane == notesLane {
			c.notesAnswered(f.jobs[i])
		}
	}
}

func (c *coordinator) admit(lease *Lease) {
	job := newHeldJob(c.handlerCtx, lease, c.notesDue)
	c.held[job] = struct{}{}
	limit := c.capacity // so that a server that sends too much cannot block us on todo
	if job.timed {
		// Its time runs from the claim, so it starts now or goes back. Claiming ahead would only fetch it again.
		limit, c.prefetch = c.opts.Concurrency, 0
	}
	if c.phase != working || c.active >= limit {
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

func (c *coordinator) resumePrefetch() {
	for job := range c.held {
		if job.timed {
			return
		}
	}
	c.prefetch = c.opts.Prefetch
}

func (c *coordinator) finish(f finishedJob) {
	c.active--
	c.conclude(f.job, f.outcome)
}

// conclude queues a job's outcome, unless the job is lost or already has one.
func (c *coordinator) conclude(job *heldJob, outcome Report) {
	job.cancel(nil)
	if !c.unconcluded(job) {
		return
	}
	job.outcome, job.lastNotes = outcome, c.takeNotes(job)
	if !job.noting {
		c.outbox = append(c.outbox, job)
	}
}

func (c *coordinator) unconcluded(job *heldJob) bool {
	_, held := c.held[job]
	return held && job.outcome.Action == ""
}

func (c *coordinator) heartbeatAnswered(job *heldJob, receipt Receipt) {
	switch err := receipt.Err(); {
	case errors.Is(err, ErrInvalid):
		c.log.Warn("queueflow: heartbeat refused", "job", job.Job.ID, "task", job.Job.Task, "error", err)
	case !c.unconcluded(job): // the heartbeat crossed the job's own report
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
