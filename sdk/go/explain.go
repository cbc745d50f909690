package queueflow

import (
	"context"
	"time"
)

// Cause is why a job is, or is not, running.
type Cause string

// The causes in an [Explanation].
const (
	CauseScheduled   Cause = "scheduled"
	CauseBackoff     Cause = "backoff"
	CausePaused      Cause = "paused"
	CauseRateLimit   Cause = "rate_limit"
	CauseConcurrency Cause = "concurrency"
	CauseKeyBusy     Cause = "key_busy"
	CauseNoWorker    Cause = "no_worker"
	CauseWaitingTurn Cause = "waiting_turn"
	CauseRunning     Cause = "running"
	CauseFinished    Cause = "finished"
)

// Explanation is the answer to [Jobs.Explain].
type Explanation struct {
	Cause  Cause     `json:"reason"`
	Detail string    `json:"detail"`         // for people to read
	Until  time.Time `json:"until,omitzero"` // zero if unknown
}

// Explain says why a job is not running, and until when.
func (j *Jobs) Explain(ctx context.Context, id string) (Explanation, error) {
	return call[Explanation](ctx, j.api, get(resource("/jobs", id)+"/explain"))
}
