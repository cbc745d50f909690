package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestBatchKeepsEachJobsOwnSettingsInOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	other := sibling(q)
	batch := q.Tenant.CreateBatch(
		q.Job(M{"task_name": "later"}, wire.RunIn(time.Hour)),
		other.Job(M{"task_name": "elsewhere"}),
		q.Job(M{"task_name": "now"}),
	).OK(t)

	require.Equal(t, 3, batch.Count)
	tasks := wire.Map(batch.JobIDs, func(id string) string { return q.Get(t, id).TaskName })
	require.Equal(t, []string{"later", "elsewhere", "now"}, tasks)
	require.Equal(t, batch.JobIDs[1:2], other.Take(t, 10).IDs())
	require.Equal(t, batch.JobIDs[2:], q.Take(t, 10).IDs())
}

func TestBatchNeedsJobs(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	tenant.CreateBatch().Refused(t, http.StatusBadRequest, "jobs")
	tenant.CreateEach().Refused(t, http.StatusBadRequest, "jobs")
}

func TestEachAnswersPerJobInOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	earlier := q.Enqueue(t, M{"idempotency_key": "earlier"})

	results := q.Tenant.CreateEach(
		q.Job(M{"task_name": "first"}),
		q.Job(M{"idempotency_key": "earlier"}),
		q.Job(Config{"max_retries": -1}),
		q.Job(M{"task_name": "keyed", "idempotency_key": "twice"}),
		q.Job(M{"idempotency_key": "twice"}),
	).OK(t).Results

	require.Len(t, results, 5)
	require.Equal(t, []wire.EachResult{
		{JobID: results[0].JobID},
		{JobID: earlier, Duplicate: true},
		{Error: results[2].Error},
		{JobID: results[3].JobID},
		{JobID: results[3].JobID, Duplicate: true},
	}, results)
	require.Equal(t, "first", q.Get(t, results[0].JobID).TaskName)
	require.Contains(t, results[2].Error, "max_retries")
	require.Equal(t, "keyed", q.Get(t, results[3].JobID).TaskName)
	require.Equal(t, 3, q.Tenant.Stats().OK(t).JobsCreated)
}

func TestEachAnswers200WhenEveryJobIsBad(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	results := tenant.CreateEach(M{}, nil).OK(t).Results
	require.Len(t, results, 2)
	for _, result := range results {
		require.NotEmpty(t, result.Error)
	}
	requireNothingStored(t, tenant)
}
