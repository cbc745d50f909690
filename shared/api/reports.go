package api

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// The routes for one job are reports, as in an exchange, with the job and the action in the path.

type heartbeatRequest struct {
	LeaseToken string `json:"lease_token"`
	job.Extension
}

type heartbeatReply struct {
	Status job.Status `json:"status" enum:"running,cancelled"`
}

func (a *API) heartbeat(c *call, in *heartbeatRequest) (heartbeatReply, error) {
	status, err := a.report(c, job.Report{Action: job.Heartbeat, LeaseToken: in.LeaseToken, Extension: in.Extension})
	return heartbeatReply{status}, err
}

type completeRequest struct {
	LeaseToken string `json:"lease_token"`
	job.Completion
}

func (a *API) complete(c *call, in *completeRequest) (none, error) {
	_, err := a.report(c, job.Report{Action: job.Complete, LeaseToken: in.LeaseToken, Completion: in.Completion})
	return none{}, err
}

type failRequest struct {
	LeaseToken string `json:"lease_token"`
	job.Failure
}

func (a *API) fail(c *call, in *failRequest) (none, error) {
	_, err := a.report(c, job.Report{Action: job.Fail, LeaseToken: in.LeaseToken, Failure: in.Failure})
	return none{}, err
}

func (a *API) report(c *call, report job.Report) (job.Status, error) {
	report.JobID = c.r.PathValue("id")
	one := []alone[job.Report]{{value: report}}
	if err := a.vet(c, one); err != nil || one[0].err != nil {
		return "", cmp.Or(err, one[0].err)
	}
	verdicts, err := a.store.Report(c, []*job.Report{&one[0].value})
	if err != nil {
		return "", err
	}
	return verdicts[0].Status, verdicts[0].Err
}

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
