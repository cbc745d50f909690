package api

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/workflow"
)

type createdWorkflow struct {
	WorkflowID job.ID `json:"workflow_id"`
}

// newWorkflow checks a workflow, which is in the request's trace unless it names its own.
func (a *API) newWorkflow(c *call, in *workflowItem) (*store.NewWorkflow, error) {
	key, err := job.CleanIdempotencyKey("idempotency_key", in.IdempotencyKey)
	return &store.NewWorkflow{
		Tenant: c.Tenant, DefaultQueue: a.DefaultQueue, IdempotencyKey: key, Definition: &in.CreateWorkflow, Bytes: c.bodyBytes,
		Traceparent: cmp.Or(in.Traceparent, c.traceparent()),
	}, cmp.Or(job.CheckTraceparent(in.Traceparent), err, in.Clean())
}

func (a *API) createWorkflow(c *call, in *workflow.CreateWorkflow) (createdWorkflow, error) {
	key, keyErr := c.idempotencyKey()
	w, err := a.newWorkflow(c, &workflowItem{CreateWorkflow: *in, IdempotencyKey: key})
	if err = cmp.Or(keyErr, err); err != nil {
		return createdWorkflow{}, err
	}
	results, err := a.store.CreateWorkflows(c, w)
	if err != nil {
		return createdWorkflow{}, err
	}
	c.markReplayed(results[0].Duplicate)
	return createdWorkflow{results[0].ID}, nil
}

type createEachWorkflow struct {
	Workflows job.List[alone[workflowItem]] `json:"workflows"`
}

// workflowItem is a workflow with what a request for just one has in its headers.
type workflowItem struct {
	workflow.CreateWorkflow
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	Traceparent    string `json:"traceparent,omitzero" doc:"The W3C trace that its jobs belong to. Default: that of the request's header."`
}

type createdEachWorkflow struct {
	Results []workflowResult `json:"results"`
}

type workflowResult struct {
	WorkflowID job.ID `json:"workflow_id,omitzero"`
	Duplicate  bool   `json:"duplicate,omitzero" doc:"workflow_id is that of an earlier workflow, and nothing was created."`
	Error      string `json:"error,omitzero"`
}

func (a *API) createEachWorkflow(c *call, in *createEachWorkflow) (createdEachWorkflow, error) {
	if err := a.checkEach(c, "workflow", len(in.Workflows)); err != nil {
		return createdEachWorkflow{}, err
	}
	workflows := sift(in.Workflows, func(item *workflowItem) (*store.NewWorkflow, error) { return a.newWorkflow(c, item) })
	steps := 0
	for _, w := range workflows {
		steps += w.Definition.CountSteps()
	}
	if steps > workflow.MaxSteps { // they share a transaction, which must cost no more than the largest workflow's
		return createdEachWorkflow{}, fault.Invalidf("workflows have %d steps between them; the limit for a request is %d", steps, workflow.MaxSteps)
	}
	stored, err := a.store.CreateWorkflows(c, workflows...)
	if err != nil {
		return createdEachWorkflow{}, err
	}
	return createdEachWorkflow{answerEach(in.Workflows, stored, func(e store.Enqueued, refusal string) workflowResult {
		return workflowResult{e.ID, e.Duplicate, refusal}
	})}, nil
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
