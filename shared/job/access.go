package job

import (
	"cmp"
	"slices"

	"github.com/queueflow/queueflow/shared/fault"
)

// Access is what a token allows: to act as one tenant, or else to work on jobs.
type Access struct {
	Tenant   string   `json:"tenant,omitzero"`
	ReadOnly bool     `json:"read_only,omitzero"`
	Worker   bool     `json:"worker,omitzero"`
	Queues   []string `json:"queues,omitempty"` // confines a worker; none means all
}

// Check refuses an Access that makes no sense.
func (a *Access) Check() (err error) {
	switch {
	case a.Worker && (a.Tenant != "" || a.ReadOnly):
		return fault.Invalidf("a worker key serves every tenant, and cannot be read-only")
	case !a.Worker && len(a.Queues) > 0:
		return fault.Invalidf("only a worker key can be confined to queues")
	case !a.Worker:
		return CheckName("tenant", a.Tenant)
	}
	for _, queue := range a.Queues {
		err = cmp.Or(err, CheckQueue("queue", queue))
	}
	return err
}

// Confined reports whether there are queues that a worker may not serve.
func (a *Access) Confined() bool { return len(a.Queues) > 0 }

// Serves reports whether a worker may touch the queue's jobs.
func (a *Access) Serves(queue string) bool { return !a.Confined() || slices.Contains(a.Queues, queue) }
