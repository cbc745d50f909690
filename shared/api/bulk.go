package api

import (
	"cmp"
	"slices"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Bulk is the filter of an action on many rows.
type Bulk struct {
	job.Filter
	Limit *int `json:"limit,omitzero" doc:"Default 100, clamped to the server's largest batch."`
}

func (a *API) bulkLimit(b *Bulk) int { return clamp(b.Limit, 100, 1, a.MaxBatch) }

// oneOrAll reads the status of a bulk action, which can apply to three.
func oneOrAll(status *job.Status, allowed [3]job.Status) ([]job.Status, error) {
	if status == nil {
		return allowed[:], nil
	}
	if !slices.Contains(allowed[:], *status) {
		return nil, fault.Invalidf("status must be %s, %s or %s", allowed[0], allowed[1], allowed[2])
	}
	return []job.Status{*status}, nil
}

type cancelJobs struct {
	Bulk
	Status *job.Status `json:"status,omitzero" enum:"pending,retrying,running" doc:"Default: all three."`
}

type cancelledJobs struct {
	Cancelled int `json:"cancelled" doc:"Less than the limit only when no more match."`
}

func (a *API) cancelJobs(c *call, in *cancelJobs) (cancelledJobs, error) {
	statuses, err := oneOrAll(in.Status, [3]job.Status{job.Pending, job.Retrying, job.Running})
	if err = cmp.Or(in.Check(), err); err != nil {
		return cancelledJobs{}, err
	}
	n, err := a.store.CancelMatching(c, c.Tenant, in.Filter, statuses, a.bulkLimit(&in.Bulk))
	return cancelledJobs{n}, err
}

type deleteJobs struct {
	Bulk
	Status *job.Status `json:"status,omitzero" enum:"completed,failed,cancelled" doc:"Default: all three."`
}

type deletedJobs struct {
	Deleted int `json:"deleted" doc:"Less than the limit only when no more match."`
}

func (a *API) deleteJobs(c *call, in *deleteJobs) (deletedJobs, error) {
	statuses, err := oneOrAll(in.Status, [3]job.Status{job.Completed, job.Failed, job.Cancelled})
	if err = cmp.Or(in.Check(), err); err != nil {
		return deletedJobs{}, err
	}
	if in.Filter == (job.Filter{}) && in.Status == nil {
		return deletedJobs{}, fault.Invalidf("the filter has no condition; give at least one, such as tag, queue, status or created_before")
	}
	n, err := a.store.DeleteMatching(c, c.Tenant, in.Filter, statuses, a.bulkLimit(&in.Bulk))
	return deletedJobs{n}, err
}
