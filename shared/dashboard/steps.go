package dashboard

import (
	"fmt"
	"net/url"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/workflow"
)

// step is a workflow's step as a page shows it.
type step struct {
	store.StepDetail
	workflowID job.ID
	node       store.OutlineNode
}

func (v *visit) steps(o *store.Outline, numbers []int32) ([]step, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	details, err := v.store.StepDetails(v, o, numbers)
	steps := make([]step, len(details))
	for i, detail := range details {
		steps[i] = step{detail, o.ID, o.Nodes[detail.Number]}
	}
	return steps, err
}

// State refines the status: a step may wait for its dependencies, for a worker, or for a signal or a time.
func (s step) State() string {
	switch {
	case s.Status == workflow.StepPending && s.node.Status == workflow.StepRunning:
		return "queued"
	case s.Status == workflow.StepRunning && (s.Definition.Signal != nil || s.Definition.SleepSecs != nil):
		return "waiting"
	default:
		return string(s.Status)
	}
}

// Does says what sort of step it is.
func (s step) Does() string {
	switch d := &s.Definition; {
	case d.Signal != nil:
		return "signal " + *d.Signal
	case d.SleepSecs != nil:
		return fmt.Sprintf("sleep %ds", *d.SleepSecs)
	case d.Workflow != nil:
		return "workflow " + d.Workflow.Name
	case d.FanOut != nil:
		return d.Task + " over " + d.FanOut.Path
	default:
		return d.Task
	}
}

// Work is the address of the step's job, jobs or sub-workflow, if it has any yet.
func (s step) Work() string {
	switch {
	case s.ChildID != nil:
		return link("workflows", *s.ChildID)
	case s.FanOut != nil:
		return link("jobs") + "?" + url.Values{"workflow_id": {s.workflowID.String()}, "task_name": {s.Definition.Task}}.Encode()
	case s.JobID != nil:
		return link("jobs", *s.JobID)
	default:
		return ""
	}
}

// Items is how a fan-out's items stand.
func (s step) Items() (t tally) {
	f := s.FanOut
	return tally{Total: int(f.Total), counts: map[workflow.StepStatus]int{
		workflow.StepCompleted: int(f.Completed), workflow.StepFailed: int(f.Failed), workflow.StepPending: int(f.Total - f.Completed - f.Failed),
	}}
}

// tally counts steps by status.
type tally struct {
	Total  int
	counts map[workflow.StepStatus]int
}

func (t *tally) add(status workflow.StepStatus) {
	if t.counts == nil {
		t.counts = map[workflow.StepStatus]int{}
	}
	t.counts[status]++
	t.Total++
}

// share is one status's part of a tally, and of a bar 100 wide.
type share struct {
	Status      workflow.StepStatus
	Count       int
	Left, Width float64
}

// Word is the status, but an outline's "running" includes steps that wait for a worker.
func (s share) Word() string {
	if s.Status == workflow.StepRunning {
		return "started"
	}
	return string(s.Status)
}

var barOrder = []workflow.StepStatus{
	workflow.StepCompleted, workflow.StepSkipped, workflow.StepCancelled, workflow.StepFailed, workflow.StepRunning, workflow.StepPending,
}

// Shares leaves out the statuses that nothing has.
func (t tally) Shares() (shares []share) {
	left := 0.0
	for _, status := range barOrder {
		if n := t.counts[status]; n > 0 {
			width := 100 * float64(n) / float64(t.Total)
			shares, left = append(shares, share{status, n, left, width}), left+width
		}
	}
	return shares
}
