package queueflow

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"
)

const (
	defaultLeaseTerm    = 30 * time.Second
	defaultDrainTimeout = 30 * time.Second
)

// WorkerOptions configures a [Worker]. Every field is optional.
type WorkerOptions struct {
	// Concurrency is how many handlers run at once. It defaults to 1.
	Concurrency int

	// Prefetch is how many more jobs are claimed ahead of a free handler. It
	// speeds up short jobs, but a prefetched job waits behind slow ones while
	// other workers may be idle. It defaults to none, and is suspended while
	// the worker gets jobs with [JobSpec.EnforceTimeout].
	Prefetch int

	// ReportDelay lets a finished job's outcome wait this long, up to a second,
	// to share a call with others, while new jobs are claimed in its place. A few
	// milliseconds speed up jobs that take less than that. By default outcomes go
	// at once, so that fewer jobs run again after a crash.
	ReportDelay time.Duration

	// LeaseTerm is how long the server waits for a heartbeat before it gives a
	// job to another worker, from a second to an hour. Heartbeats go out three
	// times a term, so handlers may run for longer. It defaults to 30 seconds.
	LeaseTerm time.Duration

	// DrainTimeout is how long running handlers get to finish once the worker
	// is told to stop. It defaults to 30 seconds.
	DrainTimeout time.Duration

	// UnknownTaskDelay, if set, hands a job with no handler back for that long,
	// so that in a rolling deploy it finds a newer worker. By default such a
	// job is dead-lettered with [ReasonHandlerNotFound].
	UnknownTaskDelay time.Duration

	// Logger is told of outages, panics and lost leases. It defaults to [slog.Default].
	Logger *slog.Logger
}

// Worker runs the jobs of one queue, for all tenants.
type Worker struct {
	leases   *Leases
	queue    string
	opts     WorkerOptions
	log      *slog.Logger
	handlers map[string]handler
}

// NewWorker returns a worker with no handlers. Add them with [Handle].
func (c *Client) NewWorker(queue string, opts WorkerOptions) *Worker {
	opts.Concurrency = cmp.Or(opts.Concurrency, 1)
	opts.LeaseTerm = cmp.Or(opts.LeaseTerm, defaultLeaseTerm)
	opts.DrainTimeout = cmp.Or(opts.DrainTimeout, defaultDrainTimeout)
	return &Worker{
		leases:   c.Leases,
		queue:    queue,
		opts:     opts,
		log:      cmp.Or(opts.Logger, slog.Default()).With("queue", queue),
		handlers: make(map[string]handler),
	}
}

// Run works until ctx ends, then drains: it stops claiming, hands back the jobs
// it has not started, and gives running handlers DrainTimeout to finish. Those
// still running then have their contexts cancelled and their jobs handed back.
// A job that is handed back loses no attempt. Run returns at most six seconds
// after DrainTimeout, even if a handler or the server does not respond.
//
// While the server is unreachable, handlers keep running and their outcomes are
// resent. Run returns an error if the options are invalid, if the server
// refuses the token or the queue's name, or if it had to leave jobs unreported.
func (w *Worker) Run(ctx context.Context) error {
	if err := w.validate(); err != nil {
		return err
	}
	return coordinate(ctx, w)
}

func (w *Worker) validate() error {
	switch o := w.opts; {
	case strings.TrimSpace(w.queue) == "":
		return invalidf("the worker's queue has no name")
	case len(w.handlers) == 0:
		return invalidf("the worker has no handlers")
	case w.leases.api.token == "":
		return invalidf("no worker token: set QUEUEFLOW_WORKER_TOKEN or Options.WorkerToken")
	case o.Concurrency < 0 || o.Prefetch < 0 || o.DrainTimeout < 0 || o.UnknownTaskDelay < 0:
		return invalidf("Concurrency, Prefetch, DrainTimeout and UnknownTaskDelay must not be negative")
	case o.ReportDelay < 0 || o.ReportDelay > time.Second:
		return invalidf("ReportDelay must be at most a second, not %v", o.ReportDelay)
	case o.LeaseTerm < time.Second || o.LeaseTerm > time.Hour:
		return invalidf("LeaseTerm must be from a second to an hour, not %v", o.LeaseTerm)
	default:
		return nil
	}
}
