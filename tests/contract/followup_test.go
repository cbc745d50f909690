package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// onBothCompletes runs test once for each route of a completion. Its complete
// reports with follow-up jobs, and returns the status that it got.
func onBothCompletes(t *testing.T, test func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int)) {
	t.Helper()
	t.Run("one job", func(t *testing.T) {
		q := newQueue(t)
		test(t, q, func(lease wire.Lease, jobs ...M) int { return q.Worker.Complete(lease, nil, M{"enqueue": jobs}).Status })
	})
	t.Run("exchange", func(t *testing.T) {
		q := newQueue(t)
		test(t, q, func(lease wire.Lease, jobs ...M) int {
			return q.Report(t, lease.Report("complete", M{"enqueue": jobs})).Reports[0].Code
		})
	})
}

func TestFollowUpsAreCreatedOnceForTheJobsTenant(t *testing.T) {
	t.Parallel()
	onBothCompletes(t, func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int) {
		lease, next := q.Start(t), sibling(q)
		poll := next.Poll()
		for range 2 {
			require.Equal(t, http.StatusNoContent, complete(lease,
				next.Job(M{"payload": M{"n": 1}, "tags": []string{"x"}}, wire.Key("a")),
				M{"task_name": "homeless"}.With(wire.RunIn(time.Hour))))
		}

		job := poll.Reply().OK(t).Jobs[0].Job
		require.Equal(t, nameOf(t, q.Tenant), job.TenantID)
		requireObject(t, `{"n":1}`, job.Payload)
		requireObject(t, `{"key":"a","tags":["x"]}`, extrasOf(t, job))
		require.Equal(t, "default", q.Tenant.Jobs("status=pending").OK(t).Jobs[0].QueueName)
		require.Equal(t, wire.Stats{JobsCreated: 3, JobsCompleted: 1}, q.Tenant.Stats().OK(t))
	})
}

func TestCompletionThatDoesNotCountCreatesNothing(t *testing.T) {
	t.Parallel()
	onBothCompletes(t, func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int) {
		statuses := []wire.Status{wire.Pending, wire.Retrying, wire.Failed, wire.Cancelled}
		for _, status := range statuses {
			require.Equal(t, http.StatusConflict, complete(jobIn(t, q, status), q.Job()), status)
		}
		require.Equal(t, len(statuses), q.Tenant.Stats().OK(t).JobsCreated)
	})
}

func TestBadFollowUpCompletesNothing(t *testing.T) {
	t.Parallel()
	onBothCompletes(t, func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int) {
		lease := q.Start(t)
		for name, jobs := range map[string][]M{
			"no task":        {q.Job(), {}},
			"bad config":     {q.Job(Config{"max_retries": -1})},
			"mistyped field": {q.Job(M{"runat": fromNow(time.Hour)})},
			"too many":       q.Jobs(101),
		} {
			require.Equal(t, http.StatusBadRequest, complete(lease, jobs...), name)
		}
		require.Equal(t, wire.Stats{JobsCreated: 1}, q.Tenant.Stats().OK(t))
		require.Equal(t, http.StatusNoContent, complete(lease, q.Jobs(100)...))
		require.Len(t, q.Take(t, 1000), 100)
	})
}

func TestFollowUpMayTakeOverItsParentsUniqueKey(t *testing.T) {
	t.Parallel()
	onBothCompletes(t, func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int) {
		unique, once := wire.Unique("k"), M{"idempotency_key": "once"}
		complete(q.Start(t, unique, once), q.Job(unique), q.Job(unique), q.Job(once))
		leases := q.Take(t, 10)
		require.Len(t, leases, 1)
		requireDuplicate(t, q, leases[0].Job.ID, unique)
	})
}

func TestFollowUpJoinsTheEndOfItsKeysLine(t *testing.T) {
	t.Parallel()
	onBothCompletes(t, func(t *testing.T, q wire.Queue, complete func(wire.Lease, ...M) int) {
		q.Set(t, M{"fifo": "hold"})
		ids := q.Fill(t, 2, wire.Key("a"))
		complete(takeOnly(t, q, ids[0]), q.Job(wire.Key("a"), M{"task_name": "follow-up"}))
		runInOrder(t, q, ids[1])
		require.Equal(t, "follow-up", q.Claim(t).Job.TaskName)
	})
}

func TestFollowUpsOfOneExchangeKeepToTheirReports(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	other := neighbour(t, q)
	bad, ours, theirs := q.Start(t), q.Start(t), other.Start(t)
	one, two := M{"enqueue": q.Jobs(1)}, M{"enqueue": q.Jobs(2)}
	exchanged := q.Report(t, bad.Report("complete", M{"enqueue": []M{{}}}),
		ours.Report("complete", one), theirs.Report("complete", two), ours.Report("complete", one))

	require.Equal(t, []int{http.StatusBadRequest, http.StatusNoContent, http.StatusNoContent}, exchanged.Codes()[:3])
	require.Contains(t, exchanged.Reports[0].Error, "enqueue[0]")
	require.Equal(t, wire.Stats{JobsCreated: 3, JobsCompleted: 1}, q.Tenant.Stats().OK(t))
	require.Equal(t, wire.Stats{JobsCreated: 3, JobsCompleted: 1}, other.Tenant.Stats().OK(t))
}
