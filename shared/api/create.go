package api

import (
	"cmp"
	"fmt"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

const (
	idempotencyHeader = "Idempotency-Key"
	replayedHeader    = "Idempotent-Replayed"
)

func (c *call) idempotencyKey() (string, error) {
	return job.CleanIdempotencyKey(idempotencyHeader, c.r.Header.Get(idempotencyHeader))
}

func (c *call) markReplayed(replayed bool) {
	if replayed {
		c.w.Header().Set(replayedHeader, "true")
	}
}

// draft checks a job, which is in the request's trace unless it names its own.
func (a *API) draft(c *call, in *job.CreateJob, traceparent string) (job.Draft, error) {
	in.Traceparent = cmp.Or(in.Traceparent, traceparent)
	return in.Draft(c.Tenant, a.DefaultQueue)
}

type createdJob struct {
	JobID job.ID `json:"job_id"`
}

func (a *API) createJob(c *call, in *job.CreateJob) (createdJob, error) {
	key, keyErr := c.idempotencyKey()
	draft, err := a.draft(c, in, c.traceparent())
	if err = cmp.Or(keyErr, err); err != nil {
		return createdJob{}, err
	}
	if draft.IdempotencyKey = cmp.Or(draft.IdempotencyKey, key); key != "" && key != draft.IdempotencyKey {
		return createdJob{}, fault.Invalidf("idempotency_key differs from the %s header; give only one", idempotencyHeader)
	}
	c.traceQueue(draft)
	results, err := a.store.Enqueue(c, []job.Draft{draft})
	if err != nil {
		return createdJob{}, err
	}
	c.markReplayed(results[0].Duplicate)
	return createdJob{results[0].ID}, nil
}

func (a *API) checkBatchSize(jobs int) error {
	if jobs < 1 || jobs > a.MaxBatch {
		return fault.Invalidf("jobs must hold between 1 and %d jobs, not %d", a.MaxBatch, jobs)
	}
	return nil
}

type createBatch struct {
	Jobs job.List[job.CreateJob] `json:"jobs"`
}

type createdBatch struct {
	JobIDs []job.ID `json:"job_ids"`
	Count  int      `json:"count"`
}

func (a *API) createBatch(c *call, in *createBatch) (createdBatch, error) {
	key, err := c.idempotencyKey()
	if err = cmp.Or(err, a.checkBatchSize(len(in.Jobs))); err != nil {
		return createdBatch{}, err
	}
	drafts, traceparent := make([]job.Draft, len(in.Jobs)), c.traceparent()
	for i := range in.Jobs {
		if drafts[i], err = a.draft(c, &in.Jobs[i], traceparent); err != nil {
			return createdBatch{}, fault.Within(fmt.Sprintf("jobs[%d].", i), err)
		}
	}
	c.traceQueue(drafts...)

	var results []store.Enqueued
	var replayed bool
	if key == "" {
		results, err = a.store.Enqueue(c, drafts)
	} else {
		results, replayed, err = a.store.EnqueueOnce(c, key, drafts)
	}
	if err != nil {
		return createdBatch{}, err
	}
	c.markReplayed(replayed)
	out := createdBatch{JobIDs: make([]job.ID, len(results)), Count: len(results)}
	for i, result := range results {
		out.JobIDs[i] = result.ID
	}
	return out, nil
}

type createEach struct {
	Jobs job.List[alone[job.CreateJob]] `json:"jobs"`
}

type createdEach struct {
	Results []createResult `json:"results"`
}

type createResult struct {
	JobID     job.ID `json:"job_id,omitzero"`
	Duplicate bool   `json:"duplicate,omitzero" doc:"job_id is that of an earlier job, and nothing was created."`
	Error     string `json:"error,omitzero"`
}

func (a *API) createEach(c *call, in *createEach) (createdEach, error) {
	if err := a.checkBatchSize(len(in.Jobs)); err != nil {
		return createdEach{}, err
	}
	if c.r.Header.Get(idempotencyHeader) != "" {
		return createdEach{}, fault.Invalidf("the %s header does not apply here; give each job an idempotency_key", idempotencyHeader)
	}
	results := make([]createResult, len(in.Jobs))
	drafts, traceparent := make([]job.Draft, 0, len(in.Jobs)), c.traceparent()
	for i := range in.Jobs {
		draft, err := a.draft(c, &in.Jobs[i].value, traceparent)
		if err = cmp.Or(in.Jobs[i].err, err); err != nil {
			results[i].Error = err.Error()
		} else {
			drafts = append(drafts, draft)
		}
	}
	c.traceQueue(drafts...)
	stored, err := a.store.Enqueue(c, drafts)
	if err != nil {
		return createdEach{}, err
	}
	for i := range results {
		if results[i].Error == "" {
			results[i], stored = createResult{JobID: stored[0].ID, Duplicate: stored[0].Duplicate}, stored[1:]
		}
	}
	return createdEach{results}, nil
}
