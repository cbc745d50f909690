package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestSubWorkflowStartsFromItsOwnContextThePayloadAndItsParents(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	definition := wire.Define(q.Step("inner")).With(M{"name": "sub", "context": M{"kept": 1, "both": "declared"}, "metadata": M{"m": 2}})
	parent := q.Launch(t, q.Step("first"), wire.Nest("child", definition, wire.After("first"), M{"payload": M{"both": "payload"}}))
	q.CompleteStep(t, "first", M{"n": 1})

	const context = `{"kept":1,"both":"payload","_parent":{"first":{"n":1}}}`
	inner := q.Claim(t).Job
	requireObject(t, `{"_context":`+context+`}`, inner.Payload)
	step := parent.Step(t, "child")
	require.Equal(t, wire.StepState{Name: "child", Status: "running", StartedAt: step.StartedAt, ChildWorkflowID: inner.WorkflowID}, step)

	child := parent.Child(t, "child").Get(t)
	requireObject(t, context, child.Context)
	require.NotContains(t, child.Context, "declared")
	requireObject(t, `{"m":2}`, child.Metadata)
	require.Equal(t, []string{"sub", parent.ID, "child", nameOf(t, q.Tenant)}, []string{child.Name, child.ParentWorkflowID, child.ParentStepName, child.TenantID})
	require.Equal(t, []wire.Workflow{child, parent.Get(t)}, q.Tenant.Workflows("").OK(t).Workflows)
}

func TestSubWorkflowsFinalContextIsItsStepsResult(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	parent := q.LaunchWith(t, wire.Given(M{"seed": 0}), wire.Nest("child", wire.Define(q.Step("inner"))), q.Step("last", wire.After("child")))
	q.CompleteStep(t, "inner", M{"n": 1})

	last := q.CompleteStep(t, "last", nil)
	requireObject(t, `{"_context":{"seed":0,"child":{"_parent":{"seed":0},"inner":{"n":1}}}}`, last.Payload)
	parent.Await(t, "completed")
	require.Equal(t, wire.Stats{JobsCreated: 2, JobsCompleted: 2, WorkflowsCreated: 2, WorkflowsCompleted: 2}, q.Tenant.Stats().OK(t))
}

func TestSubWorkflowWithNothingToWaitForCompletesItsStep(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	parent := q.Launch(t, wire.Nest("child", wire.Define(q.Step("inner", never))))
	parent.Reaches(t, "completed", Steps{"child": "completed"})
}

func TestAnyOtherEndingOfASubWorkflowFailsItsStep(t *testing.T) {
	t.Parallel()
	fail := func(t *testing.T, q wire.Queue, _ wire.Flow) { q.FailStep(t, "inner") }
	cancel := func(t *testing.T, q wire.Queue, child wire.Flow) { q.Tenant.CancelWorkflow(child.ID).OK(t) }
	wait := func(t *testing.T, _ wire.Queue, child wire.Flow) { child.Await(t, "failed") }
	for name, test := range map[string]struct {
		policy wire.Policy
		fields M
		end    func(*testing.T, wire.Queue, wire.Flow)
		want   string
	}{
		"failed":           {"halt", nil, fail, "failed: step 'inner' failed: boom$"},
		"partially failed": {"skip", nil, fail, "partially_failed$"},
		"cancelled":        {"halt", nil, cancel, "cancelled"},
		"timed out":        {"halt", M{"timeout_secs": 1}, wait, "failed: workflow timed out after 1s$"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			parent := q.Launch(t, wire.Nest("child", wire.Define(q.Step("inner", wire.OnFailure(test.policy))).With(test.fields)))
			child := parent.Child(t, "child")
			test.end(t, q, child)

			parent.Reaches(t, "failed", Steps{"child": "failed"})
			require.Regexp(t, "^child workflow "+child.ID+" "+test.want, parent.Step(t, "child").Error)
		})
	}
}
