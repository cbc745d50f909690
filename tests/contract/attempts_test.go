package contract

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestAttemptsRecordEveryDelivery(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, wire.RetryAtOnce)
	require.Empty(t, q.Tenant.Attempts(id).OK(t).Attempts)

	q.Worker.Fail(q.Claim(t), "boom").OK(t)
	q.Claim(t, M{"lease_secs": 1})
	last := q.Claim(t)
	history := q.Tenant.Attempts(id).OK(t)
	require.Equal(t, []wire.Outcome{"failed", "expired", "running"}, history.Outcomes())
	require.Zero(t, history.Attempts[2].EndedAt)

	q.Worker.Complete(last, nil).OK(t)
	history = q.Tenant.Attempts(id).OK(t)
	require.Equal(t, []wire.Outcome{"failed", "expired", "completed"}, history.Outcomes())
	require.Equal(t, []string{"boom", leaseExpired, ""}, wire.Map(history.Attempts, func(a wire.Attempt) string { return a.Error }))

	job := q.Get(t, id)
	times := []time.Time{job.CreatedAt}
	for i, attempt := range history.Attempts {
		require.Equal(t, i+1, attempt.Number)
		times = append(times, attempt.StartedAt, attempt.EndedAt)
	}
	require.True(t, slices.IsSortedFunc(times, time.Time.Compare), "times out of order: %v", times)
	require.Equal(t, job.StartedAt, history.Attempts[0].StartedAt)
	require.Equal(t, job.CompletedAt, history.Attempts[2].EndedAt)
}

func TestOnlyTheLatestHandBackOfAnAttemptIsKept(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	handBack := func() []wire.Attempt {
		q.Report(t, q.Claim(t).Report("release"))
		return q.Tenant.Attempts(id).OK(t).Attempts
	}

	first, second := handBack(), handBack()
	require.Len(t, second, 1)
	require.Equal(t, wire.Outcome("released"), second[0].Outcome)
	require.Equal(t, 1, second[0].Number)
	require.True(t, second[0].StartedAt.After(first[0].StartedAt))
}

func TestCancelIsAnAttemptsOutcomeOnlyWhileItRuns(t *testing.T) {
	t.Parallel()
	want := map[wire.Status][]wire.Outcome{wire.Pending: {}, wire.Running: {"cancelled"}, wire.Retrying: {"failed"}}
	inEach(t, liveStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		q.Tenant.Cancel(lease.Job.ID).OK(t)
		require.Equal(t, want[lease.Job.Status], q.Tenant.Attempts(lease.Job.ID).OK(t).Outcomes())
	})
}
