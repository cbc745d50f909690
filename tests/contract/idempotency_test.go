package contract

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

const replayedHeader = "Idempotent-Replayed"

func TestRepeatedKeyAnswersWithTheFirstJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := q.Tenant.Keyed("order,42: é").Create(q.Job(M{"task_name": "first"}))
	repeat := q.Tenant.Keyed("order,42: é").Create(sibling(q).Job(M{"task_name": "second"}))

	require.Equal(t, first.OK(t), repeat.OK(t))
	require.Empty(t, first.Header.Get(replayedHeader))
	require.Equal(t, "true", repeat.Header.Get(replayedHeader))
	jobs := q.Tenant.Jobs("").OK(t).Jobs
	require.Len(t, jobs, 1)
	require.Equal(t, "first", jobs[0].TaskName)
	require.Equal(t, "order,42: é", jobs[0].IdempotencyKey)
}

func TestKeyHoldsWhateverBecameOfTheJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, status := range allStatuses {
		key := M{"idempotency_key": status}
		job := jobIn(t, q, status, key).Job
		require.Equal(t, job.ID, q.Enqueue(t, key))
		require.Equal(t, job, q.Get(t, job.ID))
	}
}

func TestKeyBelongsToOneTenant(t *testing.T) {
	t.Parallel()
	q, key := newQueue(t), M{"idempotency_key": "k"}
	require.NotEqual(t, q.Enqueue(t, key), neighbour(t, q).Enqueue(t, key))
}

func TestKeyMayBeInTheHeaderTheBodyOrBoth(t *testing.T) {
	t.Parallel()
	q, key := newQueue(t), M{"idempotency_key": "k"}
	id := q.Enqueue(t, key)

	require.Equal(t, id, q.Tenant.Keyed("k").Create(q.Job()).OK(t).JobID)
	require.Equal(t, id, q.Tenant.Keyed("  k ").Create(q.Job(key)).OK(t).JobID)
	q.Tenant.Keyed("other").Create(q.Job(key)).Refused(t, http.StatusBadRequest, "idempotency")
}

func TestBlankHeaderIsNoKey(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	blank := q.Tenant.Keyed(" ")
	require.NotEqual(t, blank.Create(q.Job()).OK(t), blank.Create(q.Job()).OK(t))
}

func TestBadRequestNeitherTakesNorMatchesAKey(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	keyed := q.Tenant.Keyed("k")

	keyed.Create(M{}).Refused(t, http.StatusBadRequest)
	created := keyed.Create(q.Job())
	created.OK(t)
	require.Empty(t, created.Header.Get(replayedHeader))
	keyed.Create(M{}).Refused(t, http.StatusBadRequest)
}

func TestRepeatedBatchKeyAnswersWithTheFirstIDs(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := q.Tenant.Keyed("k").CreateBatch(q.Jobs(3)...)
	repeat := q.Tenant.Keyed("k").CreateBatch(q.Jobs(5)...)

	require.Equal(t, first.OK(t), repeat.OK(t))
	require.Empty(t, first.Header.Get(replayedHeader))
	require.Equal(t, "true", repeat.Header.Get(replayedHeader))
	require.Equal(t, 3, q.Tenant.Stats().OK(t).JobsCreated)
}

func TestJobKeysAndBatchKeysAreSeparate(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	keyed := q.Tenant.Keyed("k")
	id := keyed.Create(q.Job()).OK(t).JobID
	require.NotContains(t, keyed.CreateBatch(q.Job()).OK(t).JobIDs, id)
}

func TestKeysInsideABatchAreHonoured(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	old, twice := M{"idempotency_key": "old"}, M{"idempotency_key": "twice"}
	id := q.Enqueue(t, old)

	ids := q.Tenant.CreateBatch(q.Job(twice), q.Job(old), q.Job(twice)).OK(t).JobIDs
	require.Equal(t, []string{ids[0], id, ids[0]}, ids)
	require.Equal(t, []string{id, ids[0]}, q.Take(t, 10).IDs())
}
