package api

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

func (a *API) deleteJob(c *call, _ *none) (none, error) { return c.act("job", a.store.DeleteJob) }

func (a *API) deleteWorkflow(c *call, _ *none) (none, error) {
	return c.act("workflow", a.store.DeleteWorkflow)
}

func (a *API) deleteDeadLetter(c *call, _ *none) (none, error) {
	id, err := c.deadLetterID()
	if err != nil {
		return none{}, err
	}
	return none{}, a.store.DeleteDeadLetter(c, c.Tenant, id)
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
