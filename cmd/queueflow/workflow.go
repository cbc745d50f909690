package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/input"
	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type workflows struct {
	connection `group:"Server"`

	Create  workflowCreate  `cmd:"" help:"Start the workflow in a JSON or YAML file, and print its id."`
	Get     workflowGet     `cmd:"" help:"Show a workflow."`
	List    workflowList    `cmd:"" help:"List workflows."`
	Steps   workflowSteps   `cmd:"" help:"Show where each step stands."`
	Diagram workflowDiagram `cmd:"" help:"Draw a workflow in Mermaid."`
	Wait    workflowWait    `cmd:"" help:"Wait for a workflow to end, and show it."`
	Watch   workflowWatch   `cmd:"" help:"Print a workflow's progress until it ends."`
	Signal  workflowSignal  `cmd:"" help:"Send a signal to the step that waits for it."`
	Cancel  workflowCancel  `cmd:"" help:"Cancel a workflow."`
	Retry   workflowRetry   `cmd:"" help:"Run a workflow's unsuccessful steps again."`
	Delete  workflowDelete  `cmd:"" help:"Delete an ended workflow and its jobs."`
}

type workflowID struct {
	ID string `arg:"" help:"The workflow's id."`
}

type workflowCreate struct {
	File           string `required:"" placeholder:"PATH" predictor:"file" help:"The definition; - is standard input."`
	IdempotencyKey string `placeholder:"KEY" help:"A repeat with this key starts nothing."`
	Wait           bool   `help:"Wait for the workflow to end, and show it."`
}

func (c *workflowCreate) Run(r *remote) error {
	file, err := input.ReadWorkflow(c.File)
	if err != nil {
		return err
	}
	id, err := r.Workflows.CreateJSON(r, c.IdempotencyKey, file.JSON)
	if refusal, ok := errors.AsType[*queueflow.APIError](err); ok && errors.Is(err, queueflow.ErrInvalid) {
		return file.Blame(err, refusal.Message)
	}
	if err != nil || !c.Wait {
		return r.Field("workflow_id", id, err)
	}
	if err := awaitWorkflow(r, id); err != nil {
		return fmt.Errorf("workflow %s: %w", id, err)
	}
	return nil
}

type workflowGet struct{ workflowID }

func (c *workflowGet) Run(r *remote) error { return r.Record(r.Workflows.Get(r, c.ID)) }

type workflowList struct {
	Status *queueflow.WorkflowStatus `group:"Filter" enum:"created,running,completed,failed,partially_failed,cancelled" help:"One of ${enum}."`
	period `group:"Filter"`
	paging `group:"Paging"`
}

func (c *workflowList) Run(r *remote) error {
	filter := queueflow.WorkflowFilter{Status: orZero(c.Status), CreatedAfter: c.CreatedAfter.at, CreatedBefore: c.CreatedBefore.at}
	listing := output.Listing{Name: "workflows", Columns: []string{"id", "name", "status", "created_at"}}
	return printPage(r, &c.paging, listing, r.Workflows.List(r, filter, c.order()), func() (int, error) { return r.Workflows.Count(r, filter) })
}

type workflowSteps struct{ workflowID }

func (c *workflowSteps) Run(r *remote) error {
	steps, err := r.Workflows.Steps(r, c.ID)
	return output.Slice(r.Printer, output.Listing{Name: "steps", Columns: []string{"name", "status", "job_id", "fan_out", "error"}}, steps, err)
}

type workflowDiagram struct{ workflowID }

func (c *workflowDiagram) Run(r *remote) error {
	diagram, err := r.Workflows.Diagram(r, c.ID)
	return r.Field("diagram", strings.TrimSuffix(diagram, "\n"), err)
}

type workflowWait struct {
	workflowID
	patience
}

func (c *workflowWait) Run(r *remote) error {
	return c.limit(r, func(r *remote) error { return awaitWorkflow(r, c.ID) })
}

func awaitWorkflow(r *remote, id string) error {
	workflow, err := r.Workflows.Wait(r, id)
	if err = r.Record(workflow, err); err != nil {
		return err
	}
	return verdict("workflow", workflow.Status, workflow.Error)
}

type workflowWatch struct {
	workflowID
	patience
}

func (c *workflowWatch) Run(r *remote) error {
	return c.limit(r, func(r *remote) error {
		var last queueflow.WorkflowEvent
		for event, err := range r.Workflows.Watch(r, c.ID) {
			if err == nil {
				err = printProgress(r, &last, event)
			}
			if err != nil {
				return err
			}
			last = *event
		}
		return r.Tell(verdict("workflow", last.Status, last.Error), "The workflow has completed.")
	})
}

// printProgress gives programs the whole event, and people the steps that changed.
func printProgress(r *remote, last, event *queueflow.WorkflowEvent) error {
	if !r.Tables() {
		return r.Event(event)
	}
	for i, step := range event.Steps {
		if i < len(last.Steps) && step.Status == last.Steps[i].Status && step.FanOut == last.Steps[i].FanOut {
			continue
		}
		if err := r.Event(step, "name", "status", "fan_out", "error"); err != nil {
			return err
		}
	}
	return nil
}

type workflowSignal struct {
	workflowID
	Name    string `arg:"" help:"The signal's name."`
	Payload object `placeholder:"JSON" help:"Becomes the step's result: an object, or @FILE."`
}

func (c *workflowSignal) Run(r *remote) error {
	return r.Tell(r.Workflows.Signal(r, c.ID, c.Name, c.Payload.value()), "Sent the signal %s.", c.Name)
}

type workflowCancel struct{ workflowID }

func (c *workflowCancel) Run(r *remote) error {
	return r.Tell(r.Workflows.Cancel(r, c.ID), "Cancelled workflow %s.", c.ID)
}

type workflowRetry struct{ workflowID }

func (c *workflowRetry) Run(r *remote) error {
	return r.Tell(r.Workflows.Retry(r, c.ID), "Retrying workflow %s.", c.ID)
}

type workflowDelete struct{ workflowID }

func (c *workflowDelete) Run(r *remote) error {
	return r.Tell(r.Workflows.Delete(r, c.ID), "Deleted workflow %s.", c.ID)
}
