package contract

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestStepStartsOnceWhenAllItsDependenciesAreDone(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("join", wire.After("left", "right", "root")),
		q.Step("left", wire.After("root")),
		q.Step("right", wire.After("root")),
		q.Step("root"),
		q.Step("twig", wire.After("left")),
	)
	q.CompleteStep(t, "root", nil)
	sides := q.ClaimSteps(t, "left", "right")
	q.Worker.Complete(sides[0], nil).OK(t)
	q.CompleteStep(t, "twig", nil)
	flow.AwaitStep(t, "twig", "completed")
	flow.Is(t, "running", Steps{"root": "completed", "left": "completed", "twig": "completed", "right": "running", "join": "pending"})
	require.Empty(t, q.Take(t, 1))

	q.Worker.Complete(sides[1], nil).OK(t)
	q.CompleteStep(t, "join", nil)
	got := flow.Await(t, "completed")
	require.NotZero(t, got.CompletedAt)
	require.Empty(t, got.ErrorMessage)
	require.Equal(t, wire.Stats{JobsCreated: 5, JobsCompleted: 5, WorkflowsCreated: 1, WorkflowsCompleted: 1}, q.Tenant.Stats().OK(t))
}

func TestDependencyNamedTwiceIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a"), q.Step("b", wire.After("a", "a")))
	q.CompleteStep(t, "a", nil)
	q.CompleteStep(t, "b", nil)
	flow.Await(t, "completed")
}

func TestStepStatesFollowTheirJobsInDeclarationOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("z", wire.After("a")), q.Step("a", M{"config": wire.RetryAtOnce}))
	want := flow.Step(t, "a")
	require.NotZero(t, want.StartedAt)
	requireState := func(status wire.StepStatus, lease wire.Lease) {
		t.Helper()
		state := wire.StepState{Name: "a", Status: status, JobID: lease.Job.ID, StartedAt: want.StartedAt}
		require.Equal(t, []wire.StepState{{Name: "z", Status: "pending"}, state}, q.Tenant.Steps(flow.ID).OK(t).Steps)
	}

	lease := q.Claim(t)
	require.Equal(t, wire.StepStatus("pending"), want.Status)
	requireState("running", lease)
	q.Worker.Fail(lease, "not for good").OK(t)
	requireState("pending", lease)
	lease = q.Claim(t)
	requireState("running", lease)

	q.Worker.Complete(lease, nil).OK(t)
	done := flow.AwaitStep(t, "a", "completed")
	require.False(t, done.CompletedAt.Before(done.StartedAt))
	want.Status, want.CompletedAt = "completed", done.CompletedAt
	require.Equal(t, want, done)
}

func TestDiagramDrawsStepsThenEdges(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("fetch all"),
		q.Step(`2nd "pass"`, wire.After("fetch all"), wire.Over("list")),
		wire.Nest("café", nested(0), wire.After("fetch all", `2nd "pass"`)),
	)
	require.Equal(t, wire.Diagram{Format: "mermaid", Diagram: `graph TD
    fetch_all["fetch all"]
    n2nd__pass_{{"2nd 'pass'"}}
    caf_[["café"]]
    fetch_all --> n2nd__pass_
    fetch_all --> caf_
    n2nd__pass_ --> caf_
`}, q.Tenant.Diagram(flow.ID).OK(t))
}

func TestDiagramIDsNeverCollide(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	// The later names are ones that a suffix might produce.
	names := []string{"a b", "a-b", "a_b", "a_b_1", "a_b_2", "a_b_3", "a_b2"}
	steps := wire.Map(names, func(name string) M { return wire.Gate(name) })
	steps[2] = steps[2].With(wire.After("a-b"))
	lines := strings.Split(q.Tenant.Diagram(q.Launch(t, steps...).ID).OK(t).Diagram, "\n    ")[1:]

	var ids []string
	for i, name := range names {
		id, label, _ := strings.Cut(lines[i], "[")
		require.Regexp(t, `^a_b\w*$`, id)
		require.Equal(t, `"`+name+`"]`, label)
		require.NotContains(t, ids, id)
		ids = append(ids, id)
	}
	require.Equal(t, []string{ids[1] + " --> " + ids[2] + "\n"}, lines[len(names):])
}
