package queueflow

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// timeoutMargin ends a handler just before the server ends its lease, so that
// its error and its last logs can still be reported.
const timeoutMargin = 100 * time.Millisecond

// heldJob is a job from its claim until the server acknowledges its outcome. It
// is also its handler's context, which spares every job an allocation.
type heldJob struct {
	*Lease
	context.Context
	cancel context.CancelCauseFunc
	timed  bool // the server enforces its timeout

	journal  atomic.Pointer[journal]
	notesDue *alarm

	// The rest is the coordinator's alone.
	outcome   Report  // no Action until the job is finished
	lastNotes *Report // goes just ahead of the outcome
	noting    bool    // notes are in flight
}

func newHeldJob(ctx context.Context, lease *Lease, notesDue *alarm) *heldJob {
	job := &heldJob{Lease: lease, notesDue: notesDue}
	job.Context, job.cancel = context.WithCancelCause(ctx)

	// Searching is far cheaper than decoding, and most jobs have neither.
	if metadata := lease.Job.Metadata; bytes.Contains(metadata, []byte(`"traceparent"`)) || bytes.Contains(metadata, []byte(`"enforce_timeout"`)) {
		extras := lease.Job.Extras()
		job.Context = withTraceparent(job.Context, extras.Traceparent)
		if extras.EnforceTimeout {
			job.startClock()
		}
	}
	return job
}

func (j *heldJob) startClock() {
	timeout := time.Duration(j.Job.Config.TimeoutSecs)*time.Second - timeoutMargin
	ctx, stop := context.WithTimeoutCause(j.Context, timeout, ErrTimedOut)
	cancel := j.cancel
	j.Context, j.timed = ctx, true
	j.cancel = func(cause error) {
		cancel(cause)
		stop()
	}
}

func (j *heldJob) timedOut() bool {
	return j.timed && errors.Is(context.Cause(j), ErrTimedOut)
}

// abandoned returns the outcome of a job that the worker gives up on. Only its own timeout is held against it.
func (j *heldJob) abandoned() Report {
	if j.timedOut() {
		return j.Failed(ErrTimedOut)
	}
	return j.Released(0)
}

// size is an upper bound on the length of the job's last reports.
func (j *heldJob) size() int {
	if j.lastNotes != nil {
		return j.lastNotes.size() + j.outcome.size()
	}
	return j.outcome.size()
}

func (j *heldJob) reportCount() int {
	if j.lastNotes != nil {
		return 2
	}
	return 1
}

type heldJobKey struct{}

// Value implements [context.Context].
func (j *heldJob) Value(key any) any {
	if key == (heldJobKey{}) {
		return j
	}
	return j.Context.Value(key)
}

// jobOf returns the job whose handler was given ctx, or nil.
func jobOf(ctx context.Context) *heldJob {
	job, _ := ctx.Value(heldJobKey{}).(*heldJob)
	return job
}

func (j *heldJob) openJournal() *journal {
	if j.journal.Load() == nil {
		j.journal.CompareAndSwap(nil, new(journal))
	}
	return j.journal.Load()
}

func (j *heldJob) note(edit func(*notes)) {
	j.openJournal().editNotes(edit)
	j.notesDue.set()
}

// String keeps the lease's token out of a context that gets printed.
func (j *heldJob) String() string { return "queueflow job " + j.Job.ID }
