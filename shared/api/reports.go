package api

import (
	"cmp"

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
