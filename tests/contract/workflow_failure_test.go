package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

const halted = "workflow halted by an upstream failure"

func TestHaltFailsTheWorkflowAndCancelsAllThatIsUnfinished(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t,
		q.Step("done"), q.Step("busy"), q.Step("bad", wire.After("done")), q.Step("next", wire.After("bad")),
		sibling(q).Step("queued"), wire.Nest("child", nested(0)),
	)
	roots := q.ClaimSteps(t, "done", "busy")
	q.Worker.Complete(roots[0], nil).OK(t)
	q.FailStep(t, "bad")

	got := flow.Reaches(t, "failed", Steps{
		"done": "completed", "bad": "failed", "busy": "cancelled", "next": "cancelled", "queued": "cancelled", "child": "cancelled",
	})
	require.Equal(t, "step 'bad' failed: boom", got.ErrorMessage)
	require.NotZero(t, got.CompletedAt)
	require.Equal(t, "boom", flow.Step(t, "bad").Error)
	require.Equal(t, halted, flow.Step(t, "next").Error)
	requireJobCancelled(t, q, roots[1].Job.ID, halted)
	requireJobCancelled(t, q, flow.Step(t, "queued").JobID, halted)
	flow.Child(t, "child").Is(t, "cancelled", Steps{"innermost": "cancelled"})
	require.Equal(t, wire.Cancelled, q.Worker.Heartbeat(roots[1], 30).OK(t).Status)
}

func TestSkipAndContinueSkipOnlyWhatDependsOnTheStep(t *testing.T) {
	t.Parallel()
	for policy, want := range map[wire.Policy]struct {
		status  wire.StepStatus
		message string
	}{
		"skip":     {"skipped", ""},
		"continue": {"failed", "step 'bad' failed: boom"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			q := newQueue(t)
			flow := q.Launch(t,
				q.Step("bad", wire.OnFailure(policy)), q.Step("good"),
				q.Step("join", wire.After("bad", "good")), q.Step("beyond", wire.After("join")), q.Step("apart", wire.After("good")),
			)
			roots := q.ClaimSteps(t, "bad", "good")
			q.Worker.Fail(roots[0], "boom", wire.Permanent).OK(t)
			require.Equal(t, "boom", flow.AwaitStep(t, "bad", want.status).Error)
			q.Worker.Complete(roots[1], nil).OK(t)
			q.CompleteStep(t, "apart", nil)

			got := flow.Reaches(t, "partially_failed", Steps{
				"bad": want.status, "good": "completed", "join": "skipped", "beyond": "skipped", "apart": "completed",
			})
			require.Equal(t, want.message, got.ErrorMessage)
			require.Equal(t, "a dependency did not complete", flow.Step(t, "beyond").Error)
			requireObject(t, `{"good":{},"apart":{}}`, got.Context)
		})
	}
}

func TestFinalStatusDependsOnWhatSucceededAndWhatWasSkipped(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		policy wire.Policy
		others []M
		want   wire.WorkflowStatus
	}{
		"only a failure":                   {"continue", nil, "failed"},
		"only a skipped failure":           {"skip", nil, "partially_failed"},
		"a failure and its dependent":      {"continue", []M{wire.Gate("b", wire.After("a"))}, "partially_failed"},
		"a failure and an unmet condition": {"continue", []M{wire.Gate("b", never)}, "partially_failed"},
		"a halt and an unmet condition":    {"halt", []M{wire.Gate("b", never)}, "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			flow := q.Launch(t, append(test.others, q.Step("a", wire.OnFailure(test.policy)))...)
			q.FailStep(t, "a")
			flow.Await(t, test.want)
		})
	}
}

func TestErrorNamesTheHaltingStepOrElseTheFirstDeclared(t *testing.T) {
	t.Parallel()
	for policy, want := range map[wire.Policy]string{"continue": "first", "halt": "third"} {
		q := newQueue(t)
		tolerated := wire.OnFailure("continue")
		flow := q.Launch(t, q.Step("first", tolerated), q.Step("second", tolerated), q.Step("third", wire.OnFailure(policy)))
		for _, lease := range q.ClaimSteps(t, "second", "first", "third") {
			q.Worker.Fail(lease, "boom", wire.Permanent).OK(t)
			flow.AwaitStep(t, lease.Job.WorkflowStepID, "failed")
		}
		require.Equal(t, "step '"+want+"' failed: boom", flow.Await(t, "failed").ErrorMessage)
	}
}

func TestStepFailsHoweverItsJobIsLost(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		lose    func(*testing.T, wire.Queue)
		message string
	}{
		"out of attempts":   {func(t *testing.T, q wire.Queue) { q.Worker.Fail(q.Claim(t), "boom").OK(t) }, "boom"},
		"lease expired":     {func(t *testing.T, q wire.Queue) { q.Claim(t, M{"lease_secs": 1}) }, "lease expired"},
		"cancelled":         {func(t *testing.T, q wire.Queue) { q.Tenant.Cancel(q.Claim(t).Job.ID).OK(t) }, "job was cancelled"},
		"cancelled in bulk": {func(t *testing.T, q wire.Queue) { q.Tenant.CancelMany(M{}).OK(t) }, "job was cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			flow := q.Launch(t, q.Step("a", M{"config": M{"max_retries": 0}}))
			test.lose(t, q)
			require.Regexp(t, "^step 'a' failed: "+test.message, flow.Reaches(t, "failed", Steps{"a": "failed"}).ErrorMessage)
		})
	}
}

func TestReplayOfAStepKeepsItsContextButNotItsWorkflow(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a"), q.Step("b", wire.After("a"), M{"payload": M{"own": 1}, "metadata": M{"m": 2}}))
	q.CompleteStep(t, "a", M{"n": 1})
	dead := q.FailStep(t, "b")
	before := flow.Await(t, "failed")

	letter := onlyDeadLetter(t, q)
	require.Equal(t, dead.ID, letter.JobID)
	q.Tenant.Replay(letter.ID).OK(t)
	replay := q.Claim(t)
	require.Equal(t, dead.Payload, replay.Job.Payload)
	require.Empty(t, replay.Job.WorkflowID+replay.Job.WorkflowStepID)
	requireReplayOf(t, letter, replay.Job, `"m":2`)

	q.Worker.Complete(replay, nil).OK(t)
	flowIn(t, q, "completed") // The daemon has now had its chance.
	require.Equal(t, before, flow.Get(t))
}

func TestBulkReplayPassesOverSteps(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flowIn(t, q, "failed")
	ofStep, ofJob := onlyDeadLetter(t, q), bury(t, q)

	results := q.Tenant.ReplayMany(M{"limit": 1}).OK(t).Results
	require.Len(t, results, 1)
	require.Equal(t, ofJob.ID, results[0].DeadLetterID)
	require.Empty(t, q.Tenant.ReplayMany(M{}).OK(t).Results)
	require.Equal(t, ofStep, q.Tenant.DeadLetter(ofStep.ID).OK(t))
}
