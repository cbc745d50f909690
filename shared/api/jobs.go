package api

import (
	"cmp"
	"slices"

	"github.com/queueflow/queueflow/shared/job"
)

func (a *API) getJob(c *call, _ *none) (job.Job, error) {
	id, err := c.id("job")
	if err != nil {
		return job.Job{}, err
	}
	return a.store.Job(c, c.Tenant, id)
}

type jobQuery struct {
	pageQuery
	job.Filter
	Status job.Status `json:"status" doc:"An unknown status matches nothing."`
}

type jobPage struct {
	Jobs []job.Job `json:"jobs"`
	PageInfo
}

func (a *API) listJobs(c *call, in *jobQuery) (jobPage, error) {
	paging, err := in.paging()
	if err = cmp.Or(err, in.Check()); err != nil {
		return jobPage{}, err
	}
	page, err := a.store.Jobs(c, c.Tenant, in.Filter, narrow(job.Statuses, in.Status), paging)
	return jobPage{page.Items, pageInfo(paging, page)}, err
}

// narrow keeps the one status that was asked for, or all of them if none was.
func narrow[S ~string](statuses []S, wanted S) []S {
	return slices.DeleteFunc(slices.Clone(statuses), func(s S) bool { return wanted != "" && s != wanted })
}

func (a *API) listAttempts(c *call, _ *none) (job.History, error) {
	id, err := c.id("job")
	if err != nil {
		return job.History{}, err
	}
	return a.store.Attempts(c, c.Tenant, id)
}

type waitQuery struct {
	WaitSecs *int `json:"wait_secs" doc:"Default 20, clamped to 0..30. After that the job is returned as it stands."`
}

func (a *API) waitForJob(c *call, in *waitQuery) (job.Job, error) {
	id, err := c.id("job")
	if err != nil {
		return job.Job{}, err
	}
	ctx, cancel, err := a.waitContext(c, a.waitFor(in.WaitSecs, 20))
	if err != nil {
		return job.Job{}, err
	}
	defer cancel()
	watch := a.store.WatchJob(c.Tenant, id)
	defer watch.Close()
	for {
		j, changed, err := watch.Next(ctx)
		if err != nil || j.Status.Final() {
			return j, err
		}
		if !changed {
			return a.store.Job(c, c.Tenant, id)
		}
	}
}

func (a *API) watchJob(c *call, _ *none) (statusStream[job.Job], error) {
	id, err := c.id("job")
	if err != nil {
		return statusStream[job.Job]{}, err
	}
	return statusStream[job.Job]{a, a.store.WatchJob(c.Tenant, id), func(j job.Job) bool { return j.Status.Final() }}, nil
}

func (a *API) promoteJob(c *call, _ *none) (none, error) { return c.act("job", a.store.Promote) }

func (a *API) cancelJob(c *call, _ *none) (none, error) { return c.act("job", a.store.Cancel) }

func (a *API) deleteJob(c *call, _ *none) (none, error) { return c.act("job", a.store.DeleteJob) }

func (a *API) explainJob(c *call, _ *none) (job.Explanation, error) {
	id, err := c.id("job")
	if err != nil {
		return job.Explanation{}, err
	}
	return a.store.Explain(c, c.Tenant, id)
}
