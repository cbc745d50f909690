package queueflow

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// JobSpec describes a job to create. Only Task is required.
//
// Settings for which zero is a real choice are pointers, and nil leaves them to
// the server: write MaxRetries: new(0). Durations round up to whole seconds.
type JobSpec struct {
	Task     string
	Payload  any            // must encode as a JSON object
	Metadata map[string]any // kept with the job for the application's own use
	Queue    string         // empty means the server's default queue
	Priority int32          // higher runs first
	RunAt    time.Time      // zero means now
	StartBy  time.Time      // the job is cancelled if it has not started by then
	Key      string         // what the per-key [QueueSettings] apply to
	Tags     []string       // for filters; at most 20
	Dedupe   Dedupe

	// IdempotencyKey makes a repeat return the first job's id. It also lets the
	// client resend the call when an answer is lost.
	IdempotencyKey string

	MaxRetries    *int           // default 3
	RetryDelay    *time.Duration // default 1 minute
	RetryMaxDelay *time.Duration // default 1 hour
	Backoff       Backoff        // default exponential
	Jitter        *float64       // from 0 to 1, default 0.1
	Timeout       time.Duration  // default 5 minutes

	// EnforceTimeout fails an attempt that outlasts Timeout, and ends its
	// handler's context. Without it, Timeout is only for handlers to read.
	EnforceTimeout bool
}

type createJob struct {
	Task           string         `json:"task_name"`
	Payload        any            `json:"payload,omitzero"`
	Metadata       map[string]any `json:"metadata,omitzero"`
	RunAt          time.Time      `json:"run_at,omitzero"`
	IdempotencyKey string         `json:"idempotency_key,omitzero"`
	Tags           []string       `json:"tags,omitzero"`
	Dedupe         *Dedupe        `json:"dedupe,omitzero"`
	Traceparent    string         `json:"traceparent,omitzero"`
	Config         createConfig   `json:"config,omitzero"`
}

type createConfig struct {
	Queue             string     `json:"queue,omitzero"`
	Priority          int32      `json:"priority,omitzero"`
	MaxRetries        *int       `json:"max_retries,omitzero"`
	RetryDelaySecs    *int       `json:"retry_delay_secs,omitzero"`
	RetryMaxDelaySecs *int       `json:"retry_max_delay_secs,omitzero"`
	Backoff           Backoff    `json:"retry_backoff,omitzero"`
	Jitter            *float64   `json:"jitter_factor,omitzero"`
	TimeoutSecs       int        `json:"timeout_secs,omitzero"`
	EnforceTimeout    bool       `json:"enforce_timeout,omitzero"`
	Key               string     `json:"key,omitzero"`
	StartBy           *time.Time `json:"start_by,omitzero"`
}

func (s *JobSpec) wire() createJob {
	return createJob{
		Task:           s.Task,
		Payload:        s.Payload,
		Metadata:       s.Metadata,
		RunAt:          s.RunAt,
		IdempotencyKey: s.IdempotencyKey,
		Tags:           s.Tags,
		Dedupe:         optional(s.Dedupe),
		Config: createConfig{
			Queue:             s.Queue,
			Priority:          s.Priority,
			MaxRetries:        s.MaxRetries,
			RetryDelaySecs:    optionalSeconds(s.RetryDelay),
			RetryMaxDelaySecs: optionalSeconds(s.RetryMaxDelay),
			Backoff:           s.Backoff,
			Jitter:            s.Jitter,
			TimeoutSecs:       wholeSeconds(s.Timeout),
			EnforceTimeout:    s.EnforceTimeout,
			Key:               s.Key,
			StartBy:           optional(s.StartBy),
		},
	}
}

// encodedJob is a createJob as JSON.
type encodedJob []byte

// size counts the comma that follows the job in a list.
func (j encodedJob) size() int { return len(j) + 1 }

func (s *JobSpec) encode(traceparent string) (encodedJob, error) {
	// The encoder would replace the bad bytes, and so make different keys equal.
	if !validUTF8(s.Task, s.Queue, s.IdempotencyKey, s.Key, s.Dedupe.Key) || !validUTF8(s.Tags...) {
		return nil, invalidf("Task, Queue, Tags and all keys must be valid UTF-8")
	}
	wire := s.wire()
	wire.Traceparent = traceparent
	job, err := json.Marshal(&wire, valueJSON)
	if err != nil {
		return nil, invalidf("encoding the job: %w", err)
	}
	if len(job) > maxItemsBytes {
		return nil, invalidf("the job is %d bytes, too large for a request of 2 MiB", len(job))
	}
	return job, nil
}

func validUTF8(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) })
}

// optional returns nil for the zero value, which the encoder passes over fastest.
func optional[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return new(value)
}

func optionalSeconds(d *time.Duration) *int {
	if d == nil {
		return nil
	}
	return new(wholeSeconds(*d))
}

func jobsBody(jobs []encodedJob) []byte { return listBody("jobs", jobs) }
