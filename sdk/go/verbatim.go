package queueflow

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns the job as the HTTP API spells it.
func (s *JobSpec) JSON() (jsontext.Value, error) {
	job, err := s.encode("")
	return jsontext.Value(job), err
}

// Batch is the answer to [Jobs.EnqueueJSON].
type Batch struct {
	IDs []string `json:"job_ids"`

	// Replayed means that nothing was created: IDs are those of the batch that
	// first used the key, whatever its size.
	Replayed bool `json:"-"`
}

// EnqueueJSON creates jobs that are already spelled as the HTTP API takes them,
// all or none, under an idempotency key. They must fit in one request.
func (j *Jobs) EnqueueJSON(ctx context.Context, key string, jobs []jsontext.Value) (Batch, error) {
	if err := checkBatchKey(key); err != nil {
		return Batch{}, err
	}
	encoded := make([]encodedJob, len(jobs))
	for i, job := range jobs {
		encoded[i] = encodedJob(job)
	}
	req := post(apiPrefix+"/jobs/batch", jobsBody(encoded))
	req.idempotencyKey, req.repeatable = key, true
	return call[Batch](ctx, j.api, req)
}
