package api

import (
	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// vet cleans reports, and sets the error of each that is bad or reaches beyond the caller's queues.
func (a *API) vet(c *call, reports []alone[job.Report]) error {
	for i := range reports {
		if r := &reports[i]; r.err == nil {
			r.err = r.value.Clean(a.DefaultQueue)
		}
	}
	if !c.Confined() || len(reports) == 0 {
		return nil
	}
	ids := make([]job.ID, len(reports))
	for i := range reports {
		ids[i] = job.ParseID(reports[i].value.JobID)
	}
	queues, err := a.store.QueuesOf(c, ids)
	for i, queue := range queues {
		if r := &reports[i]; r.err == nil {
			r.err = checkConfined(&c.Identity, queue, r.value.FollowUps)
		}
	}
	return err
}

func checkConfined(who *Identity, queue string, followUps []job.Draft) error {
	if queue != "" && !who.Serves(queue) {
		return fault.ErrForbidden
	}
	for i := range followUps {
		if queue := followUps[i].Queue; !who.Serves(queue) {
			return fault.Invalidf("enqueue[%d] is for the queue %s, which this worker key does not cover", i, queue)
		}
	}
	return nil
}
