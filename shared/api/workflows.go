package api

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/workflow"
)

type createdWorkflow struct {
	WorkflowID job.ID `json:"workflow_id"`
}

func (a *API) createWorkflow(c *call, in *workflow.CreateWorkflow) (createdWorkflow, error) {
	key, err := c.idempotencyKey()
	if err = cmp.Or(err, in.Clean()); err != nil {
		return createdWorkflow{}, err
	}
	result, err := a.store.CreateWorkflow(c, store.NewWorkflow{
		Tenant: c.Tenant, DefaultQueue: a.DefaultQueue, IdempotencyKey: key, Definition: in, Bytes: c.bodyBytes,
		Traceparent: c.traceparent(),
	})
	c.markReplayed(err == nil && result.Duplicate)
	return createdWorkflow{result.ID}, err
}

type workflowQuery struct {
	pageQuery
	Status        workflow.Status `json:"status" doc:"An unknown status matches nothing."`
	CreatedAfter  *job.Time       `json:"created_after" doc:"Inclusive."`
	CreatedBefore *job.Time       `json:"created_before" doc:"Exclusive."`
}

type workflowPage struct {
	Workflows []workflow.Workflow `json:"workflows"`
	PageInfo
}

func (a *API) listWorkflows(c *call, in *workflowQuery) (workflowPage, error) {
	paging, err := in.paging()
	if err != nil {
		return workflowPage{}, err
	}
	filter := job.Filter{CreatedAfter: in.CreatedAfter, CreatedBefore: in.CreatedBefore}
	page, err := a.store.Workflows(c, c.Tenant, filter, narrow(workflow.Statuses, in.Status), paging)
	return workflowPage{page.Items, pageInfo(paging, page)}, err
}

func (a *API) getWorkflow(c *call, _ *none) (workflow.Workflow, error) {
	id, err := c.id("workflow")
	if err != nil {
		return workflow.Workflow{}, err
	}
	return a.store.Workflow(c, c.Tenant, id)
}

type stepList struct {
	Steps []workflow.StepState `json:"steps"`
}

func (a *API) listSteps(c *call, _ *none) (stepList, error) {
	id, err := c.id("workflow")
	if err != nil {
		return stepList{}, err
	}
	progress, err := a.store.WorkflowProgress(c, c.Tenant, id)
	return stepList{progress.Steps}, err
}

type diagram struct {
	Format  string `json:"format" enum:"mermaid"`
	Diagram string `json:"diagram"`
}

func (a *API) drawWorkflow(c *call, in *none) (diagram, error) {
	w, err := a.getWorkflow(c, in)
	return diagram{"mermaid", workflow.Diagram(w.Steps)}, err
}

func (a *API) watchWorkflow(c *call, _ *none) (statusStream[workflow.WorkflowEvent], error) {
	id, err := c.id("workflow")
	if err != nil {
		return statusStream[workflow.WorkflowEvent]{}, err
	}
	ended := func(e workflow.WorkflowEvent) bool { return e.Status.Final() }
	return statusStream[workflow.WorkflowEvent]{a, a.store.WatchWorkflow(c.Tenant, id), ended}, nil
}

func (a *API) cancelWorkflow(c *call, _ *none) (none, error) {
	return c.act("workflow", a.store.CancelWorkflow)
}

func (a *API) retryWorkflow(c *call, _ *none) (none, error) {
	return c.act("workflow", a.store.RetryWorkflow)
}

func (a *API) signalWorkflow(c *call, in *job.Object) (none, error) {
	name := c.r.PathValue("name")
	body, bodyErr := job.CleanObject("the signal's body", *in, job.MaxObjectBytes)
	id, err := c.id("workflow")
	if err = cmp.Or(job.CheckName("name", name), bodyErr, err); err != nil {
		return none{}, err
	}
	return none{}, a.store.Signal(c, c.Tenant, id, name, body)
}

func (a *API) deleteWorkflow(c *call, _ *none) (none, error) {
	return c.act("workflow", a.store.DeleteWorkflow)
}
