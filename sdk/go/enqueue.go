package queueflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Enqueue creates a job and returns its id once the job is committed.
//
// A lone call is sent at once. Calls made while others are in flight share the
// next request, and each still succeeds or fails by itself. After
// [ErrUnavailable], or if ctx ends first, the job may or may not exist; give it
// an IdempotencyKey and the call is safe to repeat.
func (j *Jobs) Enqueue(ctx context.Context, spec JobSpec) (string, error) {
	enqueued, err := j.Submit(ctx, spec)
	return enqueued.ID, err
}

// Enqueued is the answer to [Jobs.Submit].
type Enqueued struct {
	ID string `json:"job_id"`

	// Duplicate means that no job was created: ID is that of the one that holds
	// the IdempotencyKey or the Dedupe key. If the client had to resend the call,
	// that may be the job of its own first try.
	Duplicate bool `json:"duplicate"`
}

// Submit is [Jobs.Enqueue] for callers who need to know whether the job is new.
func (j *Jobs) Submit(ctx context.Context, spec JobSpec) (Enqueued, error) {
	job, err := spec.encode(traceparentOf(ctx))
	if err != nil {
		return Enqueued{}, err
	}
	return j.grouper.create(ctx, job, spec.IdempotencyKey)
}

// EnqueueBatch creates jobs and returns their ids in order.
//
// Up to 1000 jobs and 2 MiB go in one request and are created all or not at
// all. A larger batch is split. If a later part fails, the ids of the parts
// before it are returned with the error.
func (j *Jobs) EnqueueBatch(ctx context.Context, specs []JobSpec) ([]string, error) {
	return j.enqueueBatch(ctx, "", specs)
}

// EnqueueBatchOnce is [Jobs.EnqueueBatch] under an idempotency key: repeating
// the call with the same key and jobs returns the same ids, and creates only
// the parts that were missing.
func (j *Jobs) EnqueueBatchOnce(ctx context.Context, key string, specs []JobSpec) ([]string, error) {
	if err := checkBatchKey(key); err != nil {
		return nil, err
	}
	return j.enqueueBatch(ctx, key, specs)
}

func checkBatchKey(key string) error {
	if !isKey(key) || !fitsHeader(key) {
		return invalidf("the idempotency key must not be blank or hold control characters")
	}
	return nil
}

func (j *Jobs) enqueueBatch(ctx context.Context, key string, specs []JobSpec) ([]string, error) {
	jobs, traceparent := make([]encodedJob, len(specs)), traceparentOf(ctx)
	for i := range specs {
		var err error
		if jobs[i], err = specs[i].encode(traceparent); err != nil {
			return nil, fmt.Errorf("jobs[%d]: %w", i, err)
		}
	}
	repeatable := key != "" || !slices.ContainsFunc(specs, func(s JobSpec) bool { return !isKey(s.IdempotencyKey) })

	ids := make([]string, 0, len(jobs))
	for len(ids) < len(jobs) {
		start := len(ids)
		part := jobs[start:][:fitting(jobs[start:], encodedJob.size)]
		req := post(apiPrefix+"/jobs/batch", jobsBody(part))
		req.repeatable = repeatable
		req.idempotencyKey = partKey(key, start)

		created, err := call[Batch](ctx, j.api, req)
		if err != nil {
			return ids, fmt.Errorf("batch of jobs %d to %d: %w", start, start+len(part)-1, err)
		}
		if len(created.IDs) != len(part) {
			return ids, fmt.Errorf("%w: key %q belongs to a batch of %d jobs, not %d",
				ErrConflict, req.idempotencyKey, len(created.IDs), len(part))
		}
		ids = append(ids, created.IDs...)
	}
	return ids, nil
}

// partKey gives each part of a split batch a key of its own.
func partKey(key string, start int) string {
	if key == "" || start == 0 {
		return key
	}
	return fmt.Sprintf("%s#%d", key, start)
}

// isKey reports whether the server will treat key as one: it ignores blanks.
func isKey(key string) bool {
	return strings.TrimSpace(key) != ""
}

// fitsHeader reports whether key can be sent as an Idempotency-Key header.
func fitsHeader(key string) bool {
	return !strings.ContainsFunc(key, unicode.IsControl)
}
