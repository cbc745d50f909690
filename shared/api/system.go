package api

import (
	"errors"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Version is the release of the API that this server speaks.
const Version = "0.6.0"

func (a *API) getStats(c *call, _ *none) (job.Stats, error) { return a.store.Stats(c, c.Tenant) }

type taskList struct {
	Tasks []string `json:"tasks"`
}

func (a *API) listTasks(*call, *none) (taskList, error) { return taskList{a.Tasks}, nil }

type whoAmI struct {
	Tenant string `json:"tenant"`
	Access string `json:"access" enum:"read_write,read_only"`
}

func (a *API) whoami(c *call, _ *none) (whoAmI, error) {
	if c.ReadOnly {
		return whoAmI{c.Tenant, "read_only"}, nil
	}
	return whoAmI{c.Tenant, "read_write"}, nil
}

type health struct {
	Status    string    `json:"status" enum:"healthy"`
	Timestamp time.Time `json:"timestamp"`
	Version   string    `json:"version"`
}

func (a *API) health(c *call, _ *none) (health, error) {
	return health{"healthy", time.Now().UTC(), Version}, a.ping(c, "database unavailable")
}

type readiness struct {
	Status string `json:"status" enum:"ready"`
}

func (a *API) ready(c *call, _ *none) (readiness, error) {
	if a.draining.Err() != nil {
		return readiness{}, fault.New(fault.Unavailable, "workers not running")
	}
	return readiness{"ready"}, a.ping(c, "database not ready")
}

func (a *API) ping(c *call, complaint string) error {
	if err := a.store.Ping(c); err != nil {
		return &fault.Error{Kind: fault.Unavailable, Detail: complaint, Cause: errors.Unwrap(err)}
	}
	return nil
}
