package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

func fanOut(name, path string) workflow.CreateStep {
	return workflow.CreateStep{Name: name, Task: "t", FanOut: &workflow.FanOut{Path: path}}
}

func listOf(n int) string { return `{"list":[` + strings.Repeat("0,", n-1) + `0]}` }

const readyJobs = `SELECT count(*) FROM queueflow.ready`

func TestSubWorkflowsShareTheBudgetForStarts(t *testing.T) {
	b := newBench(t)
	each := fanOut("each", "_parent.list")
	each.Payload = job.With(job.Empty, job.MemberOf("pad", strings.Repeat("x", startBudget/10)))
	child := &workflow.CreateWorkflow{Name: "child", Steps: []workflow.CreateStep{each}}
	b.create(listOf(10), workflow.CreateStep{Name: "a", Workflow: child}, workflow.CreateStep{Name: "b", Workflow: child})
	require.Equal(t, 10, b.number(readyJobs))
	b.followUp()
	require.Equal(t, 20, b.number(readyJobs))
}

func TestWorkflowsTooLargeToLoadTogetherAdvanceApart(t *testing.T) {
	b := newBench(t)
	large := step("large", "a")
	large.Payload = job.With(job.Empty, job.MemberOf("pad", strings.Repeat("x", 1_000_000)))
	const workflows = 1 + loadBudget/1_000_000
	for range workflows {
		b.create("", step("a"), large)
	}
	b.drain(job.Complete)
	b.followUp()
	require.Equal(t, workflows, b.number(`SELECT count(DISTINCT xmin::text) FROM queueflow.ready`))
}

func TestAHugeWorkflowIsCancelledAndDeletedInParts(t *testing.T) {
	b := newBench(t)
	var steps []workflow.CreateStep
	for i := range 1 + stopBudget/workflow.MaxItems {
		steps = append(steps, fanOut(fmt.Sprint(i), "list"))
	}
	id := b.create(listOf(workflow.MaxItems), steps...)
	b.ok(b.CancelWorkflow(b.ctx, acme, id))
	require.Equal(t, workflow.MaxItems, b.number(readyJobs))
	require.ErrorContains(t, b.DeleteWorkflow(b.ctx, acme, id), "yet to be cancelled")

	b.followUp()
	require.Zero(t, b.number(`SELECT count(*) FROM queueflow.job_status WHERE error_message IS DISTINCT FROM $1`, workflow.CancelledByUser))
	b.ok(b.DeleteWorkflow(b.ctx, acme, id))
	require.Zero(t, b.number(`SELECT (SELECT count(*) FROM queueflow.jobs) + (SELECT count(*) FROM queueflow.context_parts)`))
}

func TestASignalThatEndsAChainOfStepsCostsFewRoundTrips(t *testing.T) {
	m := newMetered(t)
	steps := []workflow.CreateStep{{Name: "0", Signal: new("go")}}
	for i := range 200 {
		steps = append(steps, workflow.CreateStep{Name: fmt.Sprint(i + 1), Signal: new("go"), DependsOn: []string{fmt.Sprint(i)}})
	}
	id := m.create("", steps...)
	c := m.cost(func() { m.ok(m.Signal(m.ctx, acme, id, "go", job.Empty)) })
	require.Equal(t, workflow.Completed, m.statusOf(id))
	require.Less(t, int(c.trips), 50)
}
