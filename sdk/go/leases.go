package queueflow

import (
	"context"
	"fmt"
	"time"
)

// Leases holds the calls made with the worker token. Most programs want a
// [Worker], which makes them on its own.
type Leases struct {
	api *transport
}

// Lease is a claimed job and the token that proves the claim.
type Lease struct {
	Job   Job    `json:"job"`
	Token string `json:"lease_token"`
}

// LeaseOptions configures [Leases.Acquire]. Durations round up to whole seconds.
type LeaseOptions struct {
	MaxJobs int           // at most 100; default 1
	Term    time.Duration // how long a lease lasts without a heartbeat; default 30 seconds
	Wait    time.Duration // how long to wait for a job, at most 30 seconds; default not at all
}

// Exchange is a request to report on some jobs and claim others, in one commit.
// Durations round up to whole seconds.
type Exchange struct {
	Reports []Report      // at most 1000
	MaxJobs int           // how many jobs to claim, from 0 to 1000
	Term    time.Duration // how long the new leases last; default 30 seconds
	Wait    time.Duration // how long to wait for a job; ignored if there are reports

	// ClaimID names this claim, and must be new for each. If the answer is
	// lost, send the same exchange with Resend set: that returns the leases the
	// claim holds, and stops it from taking any more.
	ClaimID string
	Resend  bool
}

// ExchangeReply is the answer to an [Exchange].
type ExchangeReply struct {
	Receipts []Receipt `json:"reports"` // one for each report, in order
	Leases   []*Lease  `json:"jobs"`
}

// Receipt is the answer to one [Report].
type Receipt struct {
	Code   int    `json:"code"`            // an HTTP status code
	Status Status `json:"status,omitzero"` // the job's, after a heartbeat
	Error  string `json:"error,omitzero"`
}

// Err returns an [*APIError] if the report was refused, and otherwise nil.
func (r Receipt) Err() error {
	if r.Code/100 == 2 {
		return nil
	}
	return &APIError{StatusCode: r.Code, Message: r.Error}
}

// Acquire claims jobs from a queue. It is never resent: if the answer is lost,
// so are the jobs until their leases expire. [Leases.Exchange] can avoid that.
func (l *Leases) Acquire(ctx context.Context, queue string, opts LeaseOptions) ([]*Lease, error) {
	claim := Exchange{MaxJobs: opts.MaxJobs, Term: opts.Term, Wait: opts.Wait}
	reply, err := call[ExchangeReply](ctx, l.api, claim.request(resource("/queues", queue)+"/lease"))
	return reply.Leases, err
}

// Heartbeat makes a lease last for term from now. It returns [StatusRunning] or
// [StatusCancelled], or [ErrConflict] if the lease no longer holds the job.
func (l *Leases) Heartbeat(ctx context.Context, lease *Lease, term time.Duration) (Status, error) {
	return l.send(ctx, lease.Extended(term))
}

// Complete reports a success; see [Lease.Completed]. The error is [ErrConflict]
// if the lease no longer holds the job.
func (l *Leases) Complete(ctx context.Context, lease *Lease, result any) error {
	report, err := lease.Completed(result)
	if err == nil {
		_, err = l.send(ctx, report)
	}
	return err
}

// Fail reports a failure; see [Lease.Failed]. The error is [ErrConflict] if the
// lease no longer holds the job.
func (l *Leases) Fail(ctx context.Context, lease *Lease, cause error) error {
	_, err := l.send(ctx, lease.Failed(cause))
	return err
}

// send posts a report to the one-job route named after its action.
func (l *Leases) send(ctx context.Context, report Report) (Status, error) {
	req := post(resource("/jobs", report.JobID)+"/"+string(report.Action), &report)
	req.repeatable = true
	receipt, err := call[Receipt](ctx, l.api, req)
	return receipt.Status, err
}

// Exchange reports and claims in one call. A bad report fails alone, in its [Receipt].
func (l *Leases) Exchange(ctx context.Context, queue string, ex Exchange) (ExchangeReply, error) {
	return retry(ctx, l.api, ex.MaxJobs == 0 || ex.Resend, func() (ExchangeReply, error) {
		return l.exchangeOnce(ctx, queue, ex)
	})
}

func (l *Leases) exchangeOnce(ctx context.Context, queue string, ex Exchange) (ExchangeReply, error) {
	reply, err := callOnce[ExchangeReply](ctx, l.api, ex.request(resource("/queues", queue)+"/exchange"))
	if err != nil {
		return reply, err
	}
	if reply.Leases == nil {
		// The server always lists the jobs, so something else has answered in its place.
		return reply, fmt.Errorf("%w: the answer to an exchange is not QueueFlow's", ErrUnavailable)
	}
	return reply, checkAnswers(len(reply.Receipts), len(ex.Reports))
}

func (ex *Exchange) request(path string) request {
	req := post(path, &struct {
		Reports   []Report `json:"reports,omitzero"`
		MaxJobs   int      `json:"max_jobs,omitzero"`
		LeaseSecs int      `json:"lease_secs,omitzero"`
		WaitSecs  int      `json:"wait_secs,omitzero"`
		ClaimID   string   `json:"claim_id,omitzero"`
		Resend    bool     `json:"resend,omitzero"`
	}{ex.Reports, ex.MaxJobs, wholeSeconds(ex.Term), wholeSeconds(ex.Wait), ex.ClaimID, ex.Resend})
	req.wait = ex.Wait
	return req
}
