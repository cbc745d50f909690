package queueflow

import (
	"context"
	"time"
)

// Stats counts the tenant's stored jobs and workflows, so retention lowers it.
type Stats struct {
	JobsCreated      int `json:"jobs_created"`
	JobsCompleted    int `json:"jobs_completed"`
	JobsFailed       int `json:"jobs_failed"`
	JobsRetried      int `json:"jobs_retried"`
	JobsDeadLettered int `json:"jobs_dead_lettered"`

	WorkflowsCreated   int `json:"workflows_created"`
	WorkflowsCompleted int `json:"workflows_completed"`
	WorkflowsFailed    int `json:"workflows_failed"` // wholly or partially
}

// Identity is whom a token speaks for.
type Identity struct {
	Tenant string `json:"tenant"`
	Access string `json:"access"` // "read_write" or "read_only"
}

// Health is the answer of a server that can reach its database.
type Health struct {
	Status    string    `json:"status"`
	Version   string    `json:"version"`
	Timestamp time.Time `json:"timestamp"`
}

// Stats returns the tenant's totals.
func (c *Client) Stats(ctx context.Context) (Stats, error) {
	return call[Stats](ctx, c.api, get(apiPrefix+"/stats"))
}

// Tasks returns the tasks that the server runs by itself, sorted.
func (c *Client) Tasks(ctx context.Context) ([]string, error) {
	answer, err := call[struct {
		Tasks []string `json:"tasks"`
	}](ctx, c.api, get(apiPrefix+"/tasks"))
	return answer.Tasks, err
}

// WhoAmI returns the tenant and access of the client's token.
func (c *Client) WhoAmI(ctx context.Context) (Identity, error) {
	return call[Identity](ctx, c.api, get(apiPrefix+"/whoami"))
}

// Health asks once whether the server can reach its database. If not, the error is [ErrUnavailable].
func (c *Client) Health(ctx context.Context) (Health, error) {
	return callOnce[Health](ctx, c.api, get("/health"))
}

// Ready asks once whether the server is taking work. If not, the error is [ErrUnavailable].
func (c *Client) Ready(ctx context.Context) error {
	_, err := callOnce[noContent](ctx, c.api, get("/ready"))
	return err
}
