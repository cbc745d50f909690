package wire

import (
	"net/http"
	"net/url"
	"time"
)

// WorkflowStatus is the state of a workflow.
type WorkflowStatus string

func (s WorkflowStatus) known() bool {
	return oneOf(s, "created", "running", "completed", "failed", "partially_failed", "cancelled")
}

// StepStatus is the state of a step.
type StepStatus string

func (s StepStatus) known() bool {
	return oneOf(s, "pending", "running", "completed", "failed", "cancelled", "skipped")
}

// Workflow is a workflow as every route shows it.
type Workflow struct {
	ID               string         `json:"id"`
	Name             string         `json:"name"`
	Steps            []Step         `json:"steps"`
	Status           WorkflowStatus `json:"status"`
	CreatedAt        time.Time      `json:"created_at"`
	StartedAt        time.Time      `json:"started_at,omitempty"`
	CompletedAt      time.Time      `json:"completed_at,omitempty"`
	Context          Object         `json:"context"`
	Metadata         Object         `json:"metadata"`
	TenantID         string         `json:"tenant_id,omitempty"`
	RetryCount       int            `json:"retry_count"`
	ErrorMessage     string         `json:"error_message,omitempty"`
	TimeoutSecs      int            `json:"timeout_secs,omitempty"`
	DeadlineAt       time.Time      `json:"deadline_at,omitempty"`
	ParentWorkflowID string         `json:"parent_workflow_id,omitempty"`
	ParentStepName   string         `json:"parent_step_name,omitempty"`
}

// StepState is how far one step has got.
type StepState struct {
	Name            string     `json:"name"`
	Status          StepStatus `json:"status"`
	JobID           string     `json:"job_id,omitempty"`
	Error           string     `json:"error,omitempty"`
	StartedAt       time.Time  `json:"started_at,omitempty"`
	CompletedAt     time.Time  `json:"completed_at,omitempty"`
	ChildWorkflowID string     `json:"child_workflow_id,omitempty"`
	FanOut          *Tally     `json:"fan_out,omitempty"`
}

// Tally counts the items of a fan-out.
type Tally struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

// The replies of the workflow routes.
type (
	CreatedWorkflow struct {
		WorkflowID string `json:"workflow_id"`
	}
	WorkflowPage struct {
		Page
		Workflows []Workflow `json:"workflows"`
	}
	StepList struct {
		Steps []StepState `json:"steps"`
	}
	Diagram struct {
		Format  string `json:"format"`
		Diagram string `json:"diagram"`
	}
	WorkflowEvent struct {
		WorkflowID   string         `json:"workflow_id"`
		Status       WorkflowStatus `json:"status"`
		ErrorMessage string         `json:"error_message,omitempty"`
		Steps        []StepState    `json:"steps"`
	}
)

// IDs returns the ids of the page's workflows, in order.
func (p WorkflowPage) IDs() []string {
	return Map(p.Workflows, func(w Workflow) string { return w.ID })
}

// CreateWorkflow starts a workflow.
func (c Client) CreateWorkflow(definition any) Reply[CreatedWorkflow] {
	return post[CreatedWorkflow](c, "/workflows", definition, http.StatusCreated)
}

// CreatedEachWorkflow answers for each workflow, in order.
type CreatedEachWorkflow struct {
	Results []WorkflowResult `json:"results"`
}

// WorkflowResult has either an id or an error.
type WorkflowResult struct {
	WorkflowID string `json:"workflow_id,omitempty"`
	Duplicate  bool   `json:"duplicate,omitempty"`
	Error      string `json:"error,omitempty"`
}

// CreateEachWorkflow starts the workflows, each succeeding or failing alone.
func (c Client) CreateEachWorkflow(workflows ...M) Reply[CreatedEachWorkflow] {
	return post[CreatedEachWorkflow](c, "/workflows/each", M{"workflows": append([]M{}, workflows...)}, http.StatusOK)
}

// Workflow reads one workflow.
func (c Client) Workflow(id string) Reply[Workflow] { return get[Workflow](c, workflowPath(id)) }

// Workflows lists workflows; query is as for [Client.Jobs].
func (c Client) Workflows(query string) Reply[WorkflowPage] {
	return get[WorkflowPage](c, "/workflows?"+query)
}

// Steps reads the states of a workflow's steps.
func (c Client) Steps(id string) Reply[StepList] { return get[StepList](c, workflowPath(id)+"/steps") }

// Diagram reads a workflow's graph.
func (c Client) Diagram(id string) Reply[Diagram] {
	return get[Diagram](c, workflowPath(id)+"/diagram")
}

// CancelWorkflow cancels a workflow.
func (c Client) CancelWorkflow(id string) Reply[None] {
	return post[None](c, workflowPath(id)+"/cancel", nil, http.StatusNoContent)
}

// RetryWorkflow runs again the steps that did not succeed.
func (c Client) RetryWorkflow(id string) Reply[None] {
	return post[None](c, workflowPath(id)+"/retry", nil, http.StatusNoContent)
}

// Signal sends a workflow a signal. A nil body is sent as none.
func (c Client) Signal(id, name string, body any) Reply[None] {
	return post[None](c, workflowPath(id)+"/signals/"+url.PathEscape(name), body, http.StatusNoContent)
}

func workflowPath(id string) string { return "/workflows/" + url.PathEscape(id) }
