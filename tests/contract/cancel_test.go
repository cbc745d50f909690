package contract

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestCancelEndsALiveJob(t *testing.T) {
	t.Parallel()
	inEach(t, liveStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		q.Tenant.Cancel(lease.Job.ID).OK(t)

		job := q.Get(t, lease.Job.ID)
		require.Equal(t, wire.Cancelled, job.Status)
		require.Equal(t, "cancelled by user", job.ErrorMessage)
		require.NotZero(t, job.CompletedAt)
		require.Equal(t, lease.Job.StartedAt, job.StartedAt)
		require.Equal(t, lease.Job.DeliveryCount, job.DeliveryCount)
		require.Equal(t, lease.Job.RetryCount, job.RetryCount)
		require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
	})
}

func TestCancelLeavesAFinishedJobAlone(t *testing.T) {
	t.Parallel()
	inEach(t, finalStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		q.Tenant.Cancel(lease.Job.ID).Refused(t, http.StatusConflict, "conflict: ", string(lease.Job.Status))
		require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
	})
}

func TestCancelledJobIsNeverClaimed(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.Cancel(q.Enqueue(t)).OK(t)
	require.Empty(t, q.Take(t, 1))
}

func TestAnotherTenantCannotCancel(t *testing.T) {
	t.Parallel()
	inEach(t, liveStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		stranger := newTenant(t)
		stranger.Cancel(lease.Job.ID).Refused(t, http.StatusForbidden)
		require.Zero(t, stranger.CancelMany(M{"queue": q.Name}).OK(t).Cancelled)
		require.Equal(t, lease.Job, q.Get(t, lease.Job.ID))
	})
}

func TestBulkCancelTakesWhatItsFilterMatches(t *testing.T) {
	t.Parallel()
	// The scene is one job in each status, the first on a queue of its own, each
	// with its status for a task name.
	for name, test := range map[string]struct {
		filter func(jobs []wire.Job) M
		want   []int
	}{
		"everything":     {func([]wire.Job) M { return M{} }, []int{0, 1, 2}},
		"pending":        {func([]wire.Job) M { return M{"status": "pending"} }, []int{0}},
		"running":        {func([]wire.Job) M { return M{"status": "running"} }, []int{1}},
		"retrying":       {func([]wire.Job) M { return M{"status": "retrying"} }, []int{2}},
		"task":           {func([]wire.Job) M { return M{"task_name": "running"} }, []int{1}},
		"oldest first":   {func([]wire.Job) M { return M{"limit": 2} }, []int{0, 1}},
		"limit of zero":  {func([]wire.Job) M { return M{"limit": 0} }, []int{0}},
		"queue":          {func(jobs []wire.Job) M { return M{"queue": jobs[1].QueueName} }, []int{1, 2}},
		"created after":  {func(jobs []wire.Job) M { return M{"created_after": jobs[1].CreatedAt} }, []int{1, 2}},
		"created before": {func(jobs []wire.Job) M { return M{"created_before": jobs[1].CreatedAt} }, []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			jobs := []wire.Job{jobIn(t, sibling(q), wire.Pending).Job}
			for _, status := range allStatuses[1:] {
				jobs = append(jobs, jobIn(t, q, status, M{"task_name": status}).Job)
			}

			require.Equal(t, len(test.want), q.Tenant.CancelMany(test.filter(jobs)).OK(t).Cancelled)
			for i, job := range jobs {
				if slices.Contains(test.want, i) {
					job.Status = wire.Cancelled
				}
				require.Equal(t, job.Status, q.Get(t, job.ID).Status, "job %d", i)
			}
		})
	}
}

func TestBulkCancelTakesAHundredAtATime(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 130)
	for _, want := range []int{100, 30, 0} {
		require.Equal(t, want, q.Tenant.CancelMany(M{}).OK(t).Cancelled)
	}
}
