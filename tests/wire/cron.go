package wire

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"
	"time"
)

// Cron is a schedule as the routes by id show it.
type Cron struct {
	ID             string     `json:"id"`
	Name           string     `json:"name"`
	CronExpr       string     `json:"cron_expr"`
	TaskName       string     `json:"task_name"`
	Payload        Object     `json:"payload"`
	Config         *JobConfig `json:"config,omitempty"`
	QueueName      string     `json:"queue_name,omitempty"`
	TenantID       string     `json:"tenant_id,omitempty"`
	Enabled        bool       `json:"enabled"`
	NextRunAt      time.Time  `json:"next_run_at"`
	LastEnqueuedAt time.Time  `json:"last_enqueued_at,omitempty"`
	CreatedAt      time.Time  `json:"created_at"`
}

// The replies of the cron routes.
type (
	CreatedCron struct {
		CronID string `json:"cron_id"`
	}
	FullCron struct {
		Cron
		Timezone string `json:"timezone"`
		Metadata Object `json:"metadata"`
	}
	CronPage struct {
		Page
		Crons []Cron `json:"crons"`
	}
	Upcoming struct {
		Timezone string      `json:"timezone"`
		Times    []time.Time `json:"times"`
	}
)

// IDs returns the ids of the page's schedules, in order.
func (p CronPage) IDs() []string { return Map(p.Crons, func(c Cron) string { return c.ID }) }

// CreateCron creates a schedule.
func (c Client) CreateCron(definition any) Reply[CreatedCron] {
	return post[CreatedCron](c, "/cron", definition, http.StatusCreated)
}

// Cron reads one schedule.
func (c Client) Cron(id string) Reply[Cron] { return get[Cron](c, cronPath(id)) }

// Crons lists schedules; query is as for [Client.Jobs].
func (c Client) Crons(query string) Reply[CronPage] { return get[CronPage](c, "/cron?"+query) }

// NextRuns reads a schedule's coming times.
func (c Client) NextRuns(id, query string) Reply[Upcoming] {
	return get[Upcoming](c, cronPath(id)+"/next?"+query)
}

// PauseCron stops a schedule.
func (c Client) PauseCron(id string) Reply[None] {
	return post[None](c, cronPath(id)+"/pause", nil, http.StatusNoContent)
}

// ResumeCron starts a schedule again.
func (c Client) ResumeCron(id string) Reply[None] {
	return post[None](c, cronPath(id)+"/resume", nil, http.StatusNoContent)
}

// RunCron creates a schedule's job now.
func (c Client) RunCron(id string) Reply[Created] {
	return post[Created](c, cronPath(id)+"/run", nil, http.StatusCreated)
}

// DeleteCron removes a schedule.
func (c Client) DeleteCron(id string) Reply[None] {
	return call[None](c, http.MethodDelete, Prefix+cronPath(id), nil, http.StatusNoContent)
}

// PutCron creates or redefines a schedule.
func (c Client) PutCron(name string, definition any) Reply[FullCron] {
	return call[FullCron](c, http.MethodPut, Prefix+cronNamePath(name), definition, http.StatusOK)
}

// CronNamed reads a schedule's full definition.
func (c Client) CronNamed(name string) Reply[FullCron] { return get[FullCron](c, cronNamePath(name)) }

// DeleteCronNamed removes a schedule by its name.
func (c Client) DeleteCronNamed(name string) Reply[None] {
	return call[None](c, http.MethodDelete, Prefix+cronNamePath(name), nil, http.StatusNoContent)
}

func cronPath(id string) string { return "/cron/" + url.PathEscape(id) }

func cronNamePath(name string) string { return "/cron/by-name/" + url.PathEscape(name) }

// Timed returns the definition of a schedule that fills q, with any further fields.
func (q Queue) Timed(expr string, fields ...M) M {
	return merge(M{"cron_expr": expr, "task_name": "work", "queue": q.Name}, fields...)
}

// Schedule creates or redefines a schedule that fills q.
func (q Queue) Schedule(t testing.TB, name, expr string, fields ...M) Cron {
	t.Helper()
	return q.Tenant.PutCron(name, q.Timed(expr, fields...)).OK(t).Cron
}

// Firing is what a schedule adds to the metadata of its jobs.
type Firing struct {
	CronID   string    `json:"cron_id"`
	CronName string    `json:"cron_name"`
	DueAt    time.Time `json:"cron_due_at"`
}

// Firing returns the occurrence that a job was created for, with its time in UTC.
func (j Job) Firing(t testing.TB) (firing Firing) {
	t.Helper()
	if err := json.Unmarshal([]byte(j.Metadata), &firing); err != nil || firing.CronID == "" {
		t.Fatalf("job %s is not a schedule's: metadata %s, error %v", j.ID, j.Metadata, err)
	}
	firing.DueAt = firing.DueAt.UTC()
	return firing
}
