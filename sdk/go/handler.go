package queueflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// Why a handler's context was cancelled, as told by [context.Cause].
var (
	// ErrJobCancelled means that the job was cancelled. The handler's outcome is ignored.
	ErrJobCancelled = errors.New("queueflow: job cancelled")

	// ErrLeaseLost means that the job may be running elsewhere. The handler's outcome is ignored.
	ErrLeaseLost = errors.New("queueflow: lease lost")

	// ErrWorkerStopped means that the worker can wait no longer. Unless the
	// handler promptly succeeds or fails for good, the job is handed back.
	ErrWorkerStopped = errors.New("queueflow: worker stopped")

	// ErrTimedOut means that a job with [JobSpec.EnforceTimeout] has used up its
	// time. Unless the handler promptly succeeds, the attempt fails.
	ErrTimedOut = errors.New("queueflow: job exceeded its timeout")
)

type handler func(context.Context, *Job) (any, error)

// Handle makes fn the worker's handler for a task. Call it before [Worker.Run].
// It panics if the task already has a handler.
//
// The job's payload is decoded into a P; one that does not fit fails the job
// for good. The result is stored as described at [Lease.Completed]. An error or
// a panic fails the attempt, and the job is retried as its settings say; see
// also [Permanent], [RetryAfter] and [Snooze]. The handler must not modify the job.
//
// The handler's context carries the producer's trace, and is what [Progress],
// [Logf] and [FollowUp] take.
func Handle[P, R any](w *Worker, task string, fn func(ctx context.Context, job *Job, payload P) (R, error)) {
	if _, taken := w.handlers[task]; taken {
		panic(fmt.Sprintf("queueflow: task %q already has a handler", task))
	}
	w.handlers[task] = func(ctx context.Context, job *Job) (any, error) {
		var payload P
		if err := json.Unmarshal(job.Payload, &payload, valueJSON); err != nil {
			return nil, Permanent(fmt.Errorf("the payload does not fit %T: %w", payload, err))
		}
		return fn(ctx, job, payload)
	}
}

// Permanent marks err as not worth a retry: the job goes straight to the dead
// letters. The mark survives wrapping. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func isPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

// RetryAfter marks err as a failure whose retry comes after delay, of up to 30
// days, in place of the job's backoff. Unlike [Snooze], it spends an attempt.
// The mark survives wrapping. RetryAfter(nil, delay) is nil.
func RetryAfter(err error, delay time.Duration) error {
	if err == nil {
		return nil
	}
	return retryAfterError{err, min(max(delay, 0), maxDelay)}
}

type retryAfterError struct {
	error
	delay time.Duration
}

func (e retryAfterError) Unwrap() error { return e.error }

// Snooze returns an error with which a handler hands its job back, to run again
// after delay. It is not a failure and spends no attempt.
func Snooze(delay time.Duration) error {
	return snoozeError{delay}
}

type snoozeError struct{ delay time.Duration }

func (e snoozeError) Error() string { return "queueflow: snoozed for " + e.delay.String() }
