package queueflow

import (
	"context"
	"crypto/rand"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Schedules manages the tenant's cron schedules.
type Schedules struct {
	api *transport
}

// ScheduleSpec describes a schedule. Name, Expr and the job's Task are required.
type ScheduleSpec struct {
	Name     string // unique for the tenant
	Expr     string // such as "0 9 * * mon-fri", "@daily" or "@every 90s"
	Timezone string // an IANA name; empty means UTC

	// Job is created at each occurrence. The schedule decides when and how
	// often, so the server refuses a RunAt or an IdempotencyKey.
	Job JobSpec
}

// Schedule is a schedule as the server last described it.
type Schedule struct {
	ID             string         `json:"id"`
	Name           string         `json:"name"`
	Expr           string         `json:"cron_expr"`
	Task           string         `json:"task_name"`
	Payload        jsontext.Value `json:"payload"`
	Config         *JobConfig     `json:"config,omitzero"`     // nil means the defaults
	Queue          string         `json:"queue_name,omitzero"` // empty means the default queue
	Tenant         string         `json:"tenant_id,omitzero"`
	Enabled        bool           `json:"enabled"` // false when paused, or when no occurrence is left
	NextRunAt      time.Time      `json:"next_run_at"`
	LastEnqueuedAt time.Time      `json:"last_enqueued_at,omitzero"`
	CreatedAt      time.Time      `json:"created_at"`
}

// FullSchedule is a schedule with all of its definition.
type FullSchedule struct {
	Schedule
	Timezone string         `json:"timezone"`
	Metadata jsontext.Value `json:"metadata"`
}

func (s *ScheduleSpec) encode() ([]byte, error) {
	// The encoder would replace the bad bytes, and so make different names equal.
	if !validUTF8(s.Name, s.Job.Task, s.Job.Queue) {
		return nil, invalidf("Name, Task and Queue must be valid UTF-8")
	}
	body, err := json.Marshal(struct {
		Name     string `json:"name"`
		Expr     string `json:"cron_expr"`
		Timezone string `json:"timezone,omitzero"`
		createJob
	}{s.Name, s.Expr, s.Timezone, s.Job.wire()}, valueJSON)
	if err != nil {
		return nil, invalidf("encoding the schedule: %w", err)
	}
	return body, nil
}

// Put creates a schedule, or replaces the definition of the one with that name.
// A pause stays, and so does the next run unless the timing changes, so every
// replica of a program may call it on starting.
func (s *Schedules) Put(ctx context.Context, spec ScheduleSpec) (*FullSchedule, error) {
	body, err := spec.encode()
	if err != nil {
		return nil, err
	}
	return callByName[*FullSchedule](ctx, s.api, spec.Name, request{method: http.MethodPut, body: body, repeatable: true})
}

// Create creates a schedule and returns its id, or [ErrConflict] if the name is taken.
func (s *Schedules) Create(ctx context.Context, spec ScheduleSpec) (string, error) {
	body, err := spec.encode()
	if err != nil {
		return "", err
	}
	created, err := call[struct {
		ID string `json:"cron_id"`
	}](ctx, s.api, post(apiPrefix+"/cron", body))
	return created.ID, err
}

// Get returns a schedule.
func (s *Schedules) Get(ctx context.Context, id string) (*Schedule, error) {
	return call[*Schedule](ctx, s.api, get(schedulePath(id)))
}

// GetByName returns a schedule with all of its definition.
func (s *Schedules) GetByName(ctx context.Context, name string) (*FullSchedule, error) {
	return callByName[*FullSchedule](ctx, s.api, name, request{method: http.MethodGet, repeatable: true})
}

// List yields the schedules, fetching pages as they are needed. An error ends the sequence.
func (s *Schedules) List(ctx context.Context, order Order) iter.Seq2[*Schedule, error] {
	return list(ctx, s.api, "/cron", struct{}{}, order, func(p *page) []*Schedule { return p.Schedules })
}

// Count returns how many schedules there are.
func (s *Schedules) Count(ctx context.Context) (int, error) {
	return count(ctx, s.api, "/cron", struct{}{})
}

// Next returns a schedule's next occurrences in UTC, even if it is paused: count
// of them, up to 100, or fewer if it runs out.
func (s *Schedules) Next(ctx context.Context, id string, count int) ([]time.Time, error) {
	answer, err := call[struct {
		Times []time.Time `json:"times"`
	}](ctx, s.api, get(schedulePath(id)+"/next?count="+strconv.Itoa(count)))
	return answer.Times, err
}

// Run creates a schedule's job now, even if it is paused, and returns the job's
// id. The schedule's own times do not change.
func (s *Schedules) Run(ctx context.Context, id string) (string, error) {
	req := post(schedulePath(id)+"/run", nil)
	req.idempotencyKey, req.repeatable = rand.Text(), true
	created, err := call[struct {
		ID string `json:"job_id"`
	}](ctx, s.api, req)
	return created.ID, err
}

// Pause stops a schedule from firing.
func (s *Schedules) Pause(ctx context.Context, id string) error {
	return s.api.do(ctx, request{method: http.MethodPost, path: schedulePath(id) + "/pause", repeatable: true})
}

// Resume starts a schedule again from now, with no job for what it missed.
func (s *Schedules) Resume(ctx context.Context, id string) error {
	return s.api.do(ctx, request{method: http.MethodPost, path: schedulePath(id) + "/resume", repeatable: true})
}

// Delete removes a schedule and leaves its jobs. It is not resent, since a
// repeat would report [ErrNotFound] for its own success.
func (s *Schedules) Delete(ctx context.Context, id string) error {
	return s.api.do(ctx, remove(schedulePath(id)))
}

// DeleteByName is [Schedules.Delete] for the schedule with that name.
func (s *Schedules) DeleteByName(ctx context.Context, name string) error {
	_, err := callByName[noContent](ctx, s.api, name, request{method: http.MethodDelete})
	return err
}

func callByName[T any](ctx context.Context, t *transport, name string, req request) (none T, err error) {
	if name == "" || name == "/" || name == "." || name == ".." {
		return none, invalidf("a schedule cannot be named %q", name)
	}
	req.path = resource("/cron/by-name", name)
	return call[T](ctx, t, req)
}

func schedulePath(id string) string {
	return resource("/cron", id)
}
