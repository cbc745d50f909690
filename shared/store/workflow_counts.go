package store

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/workflow"
)

// flowCounts is a row of count_deltas.
type flowCounts struct {
	Tenant      string
	Running     int32
	Completed   int32
	Failed      int32
	Cancelled   int32
	newlyFailed int32
}

func (w *flowWrites) count(tenant string, from, to workflow.Status) {
	if from == to {
		return
	}
	if w.counts == nil {
		w.counts = map[string]*flowCounts{}
	}
	c := cmp.Or(w.counts[tenant], &flowCounts{Tenant: tenant})
	w.counts[tenant] = c
	*c.column(from)--
	if *c.column(to)++; c.column(to) == &c.Failed {
		c.newlyFailed++
	}
}

func (c *flowCounts) column(status workflow.Status) *int32 {
	switch status {
	case workflow.Running:
		return &c.Running
	case workflow.Completed:
		return &c.Completed
	case workflow.Failed, workflow.PartiallyFailed:
		return &c.Failed
	case workflow.Cancelled:
		return &c.Cancelled
	default:
		return new(int32)
	}
}
