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

func (a *API) checkBatchSize(field string, items int) error {
	if items < 1 || items > a.MaxBatch {
		return fault.Invalidf("%[1]s must hold between 1 and %[2]d %[1]s, not %[3]d", field, a.MaxBatch, items)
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
	if err = cmp.Or(err, a.checkBatchSize("jobs", len(in.Jobs))); err != nil {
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
	if err := a.checkEach(c, "job", len(in.Jobs)); err != nil {
		return createdEach{}, err
	}
	traceparent := c.traceparent()
	drafts := sift(in.Jobs, func(j *job.CreateJob) (job.Draft, error) { return a.draft(c, j, traceparent) })
	c.traceQueue(drafts...)
	stored, err := a.store.Enqueue(c, drafts)
	if err != nil {
		return createdEach{}, err
	}
	return createdEach{answerEach(in.Jobs, stored, func(e store.Enqueued, refusal string) createResult {
		return createResult{e.ID, e.Duplicate, refusal}
	})}, nil
}

// checkEach finds what is wrong with the whole of a request whose items succeed or fail alone.
func (a *API) checkEach(c *call, noun string, items int) error {
	err := a.checkBatchSize(noun+"s", items)
	if err == nil && c.r.Header.Get(idempotencyHeader) != "" {
		return fault.Invalidf("the %s header does not apply here; give each %s an idempotency_key", idempotencyHeader, noun)
	}
	return err
}

// sift returns what check makes of the sound items, and leaves each of the others with its fault.
func sift[In, Out any](items []alone[In], check func(*In) (Out, error)) []Out {
	sound := make([]Out, 0, len(items))
	for i := range items {
		if item := &items[i]; item.err == nil {
			var out Out
			if out, item.err = check(&item.value); item.err == nil {
				sound = append(sound, out)
			}
		}
	}
	return sound
}

// answerEach gives a result for each sifted item: what was stored for it, or else its fault.
func answerEach[In, Result any](items []alone[In], stored []store.Enqueued, result func(_ store.Enqueued, refusal string) Result) []Result {
	results := make([]Result, len(items))
	for i := range items {
		if err := items[i].err; err != nil {
			results[i] = result(store.Enqueued{}, err.Error())
		} else {
			results[i], stored = result(stored[0], ""), stored[1:]
		}
	}
	return results
}
