package contract

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestDeletingAFinishedJobLeavesNothing(t *testing.T) {
	t.Parallel()
	inEach(t, finalStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		statuses := wire.Race(3, func(int) int { return q.Tenant.Delete(lease.Job.ID).Status })
		require.ElementsMatch(t, []int{http.StatusNoContent, http.StatusNotFound, http.StatusNotFound}, statuses)
		q.Tenant.Job(lease.Job.ID).Refused(t, http.StatusNotFound)
		require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
		requireNothingStored(t, q.Tenant)
	})
}

func TestALiveJobCannotBeDeleted(t *testing.T) {
	t.Parallel()
	inEach(t, liveStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		q.Tenant.Delete(lease.Job.ID).Refused(t, http.StatusConflict, string(lease.Job.Status))
		require.Zero(t, q.Tenant.DeleteMany(M{"queue": q.Name}).OK(t).Deleted)
		require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
	})
}

func TestDeletingADeadLetterRemovesItsJobAndFreesItsKey(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "hold"})
	letter, next := bury(t, q, Config{"key": "k"}), q.Enqueue(t, Config{"key": "k"})
	require.Empty(t, q.Take(t, 1))

	q.Tenant.DeleteLetter(letter.ID).OK(t)
	require.Equal(t, []string{next}, q.Take(t, 1).IDs())
	q.Tenant.Job(letter.JobID).Refused(t, http.StatusNotFound)
	q.Tenant.DeleteLetter(letter.ID).Refused(t, http.StatusNotFound, "dead letter")
}

func TestDeletingAnOldJobLeavesItsKeyWithTheNewerHolder(t *testing.T) {
	t.Parallel()
	q, unique := newQueue(t), M{"dedupe": M{"key": "k"}}
	old := jobIn(t, q, wire.Completed, unique, M{"idempotency_key": "once"}).Job.ID
	holder := q.Enqueue(t, unique)
	q.Tenant.Delete(old).OK(t)
	require.Equal(t, holder, q.Enqueue(t, unique))

	q.Tenant.Cancel(holder).OK(t)
	q.Tenant.Delete(holder).OK(t)
	require.NotContains(t, []string{old, holder}, q.Enqueue(t, unique, M{"idempotency_key": "once"}))
}

func TestAThrottleLastsItsTermWhateverBecomesOfItsJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	long, short := M{"dedupe": M{"key": "long", "mode": "throttle", "secs": 3600}}, M{"dedupe": M{"key": "short", "mode": "throttle", "secs": 0.2}}
	held, lapsing := jobIn(t, q, wire.Completed, long).Job.ID, jobIn(t, q, wire.Completed, short).Job.ID
	require.Equal(t, 2, q.Tenant.DeleteMany(M{"queue": q.Name}).OK(t).Deleted)
	require.Equal(t, held, q.Enqueue(t, long))
	wire.Eventually(t, "the short term is over", func() bool { return q.Enqueue(t, short) != lapsing })
}

func TestBulkDeleteTakesTheOldestAndPassesOverSteps(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := []string{flowIn(t, q, "completed").Step(t, "a").JobID}
	for _, status := range []wire.Status{wire.Completed, wire.Failed, wire.Completed, wire.Cancelled} {
		ids = append(ids, jobIn(t, q, status).Job.ID)
	}
	for _, empty := range []M{{}, {"limit": 5}, {"tag": nil}} {
		q.Tenant.DeleteMany(empty).Refused(t, http.StatusBadRequest, "no condition")
	}
	q.Tenant.DeleteMany(M{"status": "pending"}).Refused(t, http.StatusBadRequest, "status", "completed")
	require.Zero(t, newTenant(t).DeleteMany(M{"queue": q.Name}).OK(t).Deleted)

	require.Equal(t, 1, q.Tenant.DeleteMany(M{"status": "cancelled"}).OK(t).Deleted)
	require.Equal(t, 2, q.Tenant.DeleteMany(M{"queue": q.Name, "limit": 2}).OK(t).Deleted)
	require.Equal(t, []string{ids[3], ids[0]}, q.Tenant.Jobs("").OK(t).IDs())
	require.Equal(t, 1, q.Tenant.DeleteMany(M{"queue": q.Name, "limit": 2}).OK(t).Deleted)
}

func TestAWorkflowEndsThoughSomeoneTriesToDeleteWhatItDependsOn(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Nest("child", wire.Define(q.Step("inner")), wire.OnFailure("continue")), wire.Gate("go"))
	child, inner := flow.Child(t, "child"), q.FailStep(t, "inner")

	q.Tenant.Delete(inner.ID).Refused(t, http.StatusConflict, flow.ID)
	q.Tenant.DeleteLetter(onlyDeadLetter(t, q).ID).Refused(t, http.StatusConflict, flow.ID)
	require.Zero(t, q.Tenant.DeleteMany(M{"workflow_id": child.ID}).OK(t).Deleted)
	q.Tenant.DeleteWorkflow(child.ID).Refused(t, http.StatusConflict, flow.ID)
	q.Tenant.DeleteWorkflow(flow.ID).Refused(t, http.StatusConflict, "running")

	q.Tenant.Signal(flow.ID, "go", nil).OK(t)
	flow.Reaches(t, "partially_failed", Steps{"child": "failed", "go": "completed"})
	q.Tenant.DeleteWorkflow(flow.ID).OK(t)
	require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
	requireNothingStored(t, q.Tenant)
}

func TestAnEndedWorkflowIsDeletedWithItsJobs(t *testing.T) {
	t.Parallel()
	inEachFlow(t, workflowEndings, func(t *testing.T, q wire.Queue, flow wire.Flow) {
		q.Tenant.DeleteWorkflow(flow.ID).OK(t)
		q.Tenant.DeleteWorkflow(flow.ID).Refused(t, http.StatusNotFound)
		requireNothingStored(t, q.Tenant)
	})
}

func TestASubWorkflowCannotBeRetriedAlone(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, wire.Nest("child", wire.Define(q.Step("inner"))))
	q.FailStep(t, "inner")
	flow.Await(t, "failed")
	q.Tenant.RetryWorkflow(flow.Child(t, "child").ID).Refused(t, http.StatusConflict, "sub-workflow")
	q.Tenant.DeleteWorkflow(flow.ID).OK(t)
}
