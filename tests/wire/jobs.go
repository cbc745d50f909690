package wire

import (
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Status is the state of a job.
type Status string

// The states of a job.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Retrying  Status = "retrying"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

func (s Status) known() bool {
	return oneOf(s, Pending, Running, Retrying, Completed, Failed, Cancelled)
}

// Backoff is how the delay grows from one retry to the next.
type Backoff string

func (b Backoff) known() bool { return oneOf(b, "fixed", "linear", "exponential") }

// Outcome is how one delivery of a job ended.
type Outcome string

func (o Outcome) known() bool {
	return oneOf(o, "running", "completed", "failed", "expired", "released", "cancelled")
}

// Job is a job as every route shows it.
type Job struct {
	ID             string    `json:"id"`
	QueueName      string    `json:"queue_name"`
	TaskName       string    `json:"task_name"`
	Payload        Object    `json:"payload"`
	Config         JobConfig `json:"config"`
	Status         Status    `json:"status"`
	CreatedAt      time.Time `json:"created_at"`
	ScheduledAt    time.Time `json:"scheduled_at"`
	StartedAt      time.Time `json:"started_at,omitempty"`
	CompletedAt    time.Time `json:"completed_at,omitempty"`
	DeliveryCount  int       `json:"delivery_count"`
	RetryCount     int       `json:"retry_count"`
	ErrorMessage   string    `json:"error_message,omitempty"`
	NextRetryAt    time.Time `json:"next_retry_at,omitempty"`
	WorkflowID     string    `json:"workflow_id,omitempty"`
	WorkflowStepID string    `json:"workflow_step_id,omitempty"`
	Result         Object    `json:"result,omitempty"`
	Metadata       Object    `json:"metadata"`
	TenantID       string    `json:"tenant_id,omitempty"`
	IdempotencyKey string    `json:"idempotency_key,omitempty"`
}

// JobConfig is a job's config with the defaults filled in.
type JobConfig struct {
	MaxRetries        int     `json:"max_retries"`
	RetryDelaySecs    int     `json:"retry_delay_secs"`
	RetryMaxDelaySecs int     `json:"retry_max_delay_secs"`
	RetryBackoff      Backoff `json:"retry_backoff"`
	JitterFactor      float64 `json:"jitter_factor,omitempty"`
	TimeoutSecs       int     `json:"timeout_secs"`
	Priority          int32   `json:"priority"`
}

// Attempt is one delivery of a job.
type Attempt struct {
	Number    int       `json:"number"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitempty"`
	Outcome   Outcome   `json:"outcome"`
	Error     string    `json:"error,omitempty"`
	Logs      []string  `json:"logs,omitempty"`
}

// Page is what every list carries beside its items.
type Page struct {
	Limit      int    `json:"limit"`
	Offset     int    `json:"offset"`
	HasMore    bool   `json:"has_more"`
	Total      *int   `json:"total,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// The replies of the job routes.
type (
	Created struct {
		JobID string `json:"job_id"`
	}
	CreatedBatch struct {
		JobIDs []string `json:"job_ids"`
		Count  int      `json:"count"`
	}
	CreatedEach struct {
		Results []EachResult `json:"results"`
	}
	EachResult struct {
		JobID     string `json:"job_id,omitempty"`
		Duplicate bool   `json:"duplicate,omitempty"`
		Error     string `json:"error,omitempty"`
	}
	JobPage struct {
		Page
		Jobs []Job `json:"jobs"`
	}
	CancelCount struct {
		Cancelled int `json:"cancelled"`
	}
	History struct {
		Attempts []Attempt `json:"attempts"`
		Progress Value     `json:"progress,omitempty"`
	}
)

// IDs returns the ids of the page's jobs, in order.
func (p JobPage) IDs() []string { return Map(p.Jobs, func(j Job) string { return j.ID }) }

// Outcomes returns how each attempt ended, in order.
func (h History) Outcomes() []Outcome {
	return Map(h.Attempts, func(a Attempt) Outcome { return a.Outcome })
}

// Create enqueues one job.
func (c Client) Create(job any) Reply[Created] {
	return post[Created](c, "/jobs", job, http.StatusCreated)
}

// CreateBatch enqueues all the jobs or none.
func (c Client) CreateBatch(jobs ...M) Reply[CreatedBatch] {
	return post[CreatedBatch](c, "/jobs/batch", M{"jobs": append([]M{}, jobs...)}, http.StatusCreated)
}

// CreateEach enqueues the jobs, each succeeding or failing alone.
func (c Client) CreateEach(jobs ...M) Reply[CreatedEach] {
	return post[CreatedEach](c, "/jobs/each", M{"jobs": append([]M{}, jobs...)}, http.StatusOK)
}

// Job reads one job.
func (c Client) Job(id string) Reply[Job] { return get[Job](c, jobPath(id)) }

// Jobs lists jobs; query is a query string without its question mark.
func (c Client) Jobs(query string) Reply[JobPage] { return get[JobPage](c, "/jobs?"+query) }

// Attempts reads a job's deliveries.
func (c Client) Attempts(id string) Reply[History] { return get[History](c, jobPath(id)+"/attempts") }

// Wait waits up to secs for a job to end.
func (c Client) Wait(id string, secs int) Reply[Job] {
	return get[Job](c, jobPath(id)+"/wait?wait_secs="+strconv.Itoa(secs))
}

// Cancel cancels one job.
func (c Client) Cancel(id string) Reply[None] {
	return post[None](c, jobPath(id)+"/cancel", nil, http.StatusNoContent)
}

// CancelMany cancels the jobs that match filter.
func (c Client) CancelMany(filter M) Reply[CancelCount] {
	return post[CancelCount](c, "/jobs/cancel", filter, http.StatusOK)
}

func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }
