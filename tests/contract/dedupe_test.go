package contract

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// requireDuplicate creates a job, which must be answered with the holder of its key.
func requireDuplicate(t *testing.T, q wire.Queue, holder string, options ...wire.Option) {
	t.Helper()
	reply := q.Tenant.Create(q.Job(options...))
	require.Equal(t, holder, reply.OK(t).JobID)
	require.Equal(t, "true", reply.Header.Get(replayedHeader))
}

// requireNew creates a job, which must not be answered as a repeat.
func requireNew(t *testing.T, q wire.Queue, options ...wire.Option) string {
	t.Helper()
	reply := q.Tenant.Create(q.Job(options...))
	id := reply.OK(t).JobID
	require.Empty(t, reply.Header.Get(replayedHeader))
	return id
}

func TestUniqueKeyIsHeldWhileItsJobIsLive(t *testing.T) {
	t.Parallel()
	for _, status := range allStatuses {
		t.Run(string(status), func(t *testing.T) {
			q := newQueue(t)
			holder := jobIn(t, q, status, wire.Unique("k")).Job.ID
			if slices.Contains(finalStatuses, status) {
				holder = requireNew(t, q, wire.Unique("k"))
			}
			before := q.Get(t, holder)
			requireDuplicate(t, q, holder, wire.Unique("k"), M{"payload": M{"ignored": true}})
			requireDuplicate(t, q, holder, M{"dedupe": M{"key": "k"}})
			require.Equal(t, before, q.Get(t, holder))
		})
	}
}

func TestThrottleKeyIsHeldWhateverBecomesOfItsJob(t *testing.T) {
	t.Parallel()
	for _, status := range allStatuses {
		q, throttle := newQueue(t), wire.Throttle("k", time.Hour)
		requireDuplicate(t, q, jobIn(t, q, status, throttle).Job.ID, throttle)
		require.Equal(t, 1, q.Tenant.Stats().OK(t).JobsCreated)
	}
}

func TestThrottleEndsOnTimeHoweverOftenItIsHit(t *testing.T) {
	t.Parallel()
	const span = 500 * time.Millisecond
	q := newQueue(t)
	first := q.Enqueue(t, wire.Throttle("k", span))
	var second string
	wire.Eventually(t, "the key is free", func() bool {
		second = q.Enqueue(t, wire.Throttle("k", span))
		return second != first
	})
	require.GreaterOrEqual(t, q.Get(t, second).CreatedAt.Sub(q.Get(t, first).CreatedAt), span)
	require.Equal(t, []string{first, second}, q.Take(t, 10).IDs())
}

func TestDebounceSupersedesTheWaitingJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := requireNew(t, q, wire.Debounce("k", time.Hour))
	last := requireNew(t, q, wire.Debounce("k", 200*time.Millisecond), M{"payload": M{"v": 2}})
	superseded := q.Get(t, first)
	require.Equal(t, wire.Cancelled, superseded.Status)
	require.Contains(t, superseded.ErrorMessage, "superseded")
	require.WithinDuration(t, superseded.CreatedAt.Add(time.Hour), superseded.ScheduledAt, time.Second)

	job := q.Claim(t).Job
	require.Equal(t, last, job.ID)
	requireObject(t, `{"v":2}`, job.Payload)
	require.GreaterOrEqual(t, job.StartedAt, job.ScheduledAt)
}

func TestDebounceCancelsOnlyAHolderThatWaits(t *testing.T) {
	t.Parallel()
	for before, after := range map[wire.Status]wire.Status{
		wire.Retrying: wire.Cancelled, wire.Running: wire.Running, wire.Completed: wire.Completed, wire.Failed: wire.Failed,
	} {
		q := newQueue(t)
		holder := jobIn(t, q, before, wire.Debounce("k", time.Millisecond)).Job.ID
		next := requireNew(t, q, wire.Debounce("k", time.Millisecond))
		require.Equal(t, after, q.Get(t, holder).Status, "a holder that was %s", before)
		require.Equal(t, next, q.Claim(t).Job.ID)
	}
}

func TestSupersededHeadFreesItsFIFOKey(t *testing.T) {
	t.Parallel()
	q := queueWith(t, M{"fifo": "hold"})
	q.Enqueue(t, wire.Key("a"), wire.Debounce("k", time.Hour))
	behind := q.Enqueue(t, wire.Key("a"))
	requireBlocked(t, q)
	q.Enqueue(t, wire.Key("a"), wire.Debounce("k", time.Hour))
	takeOnly(t, q, behind)
}

func TestDedupeKeyBelongsToOneTenantAndQueue(t *testing.T) {
	t.Parallel()
	for _, dedupe := range []M{wire.Unique("k"), wire.Throttle("k", time.Hour), wire.Debounce("k", time.Hour)} {
		q := newQueue(t)
		holder := q.Enqueue(t, dedupe)
		requireNew(t, sibling(q), dedupe)
		requireNew(t, neighbour(t, q), dedupe)
		requireNew(t, q, wire.Unique("K"))
		requireNew(t, q, wire.Key("k"), M{"idempotency_key": "k"})
		require.Equal(t, wire.Pending, q.Get(t, holder).Status)
	}
}

func TestBatchIsDeduplicatedWithinItselfAndAgainstHolders(t *testing.T) {
	t.Parallel()
	for _, dedupe := range []func(string) M{wire.Unique, func(key string) M { return wire.Throttle(key, time.Hour) }} {
		q := newQueue(t)
		held := q.Enqueue(t, dedupe("held"))
		ids := q.Tenant.CreateBatch(q.Job(dedupe("new")), q.Job(dedupe("held")), q.Job(), q.Job(dedupe("new"))).OK(t).JobIDs
		require.Equal(t, []string{ids[0], held, ids[2], ids[0]}, ids)

		results := q.Tenant.CreateEach(q.Job(dedupe("each")), q.Job(dedupe("held")), q.Job(dedupe("each"))).OK(t).Results
		each := results[0].JobID
		require.Equal(t, []wire.EachResult{{JobID: each}, {JobID: held, Duplicate: true}, {JobID: each, Duplicate: true}}, results)
		require.Equal(t, []string{held, ids[0], ids[2], each}, q.Take(t, 10).IDs())
	}
}

func TestLastDebounceOfABatchWins(t *testing.T) {
	t.Parallel()
	q, debounce := newQueue(t), wire.Debounce("k", time.Hour)
	q.Enqueue(t, debounce)
	ids := q.Tenant.CreateBatch(q.Job(debounce), q.Job(debounce), q.Job(debounce, M{"payload": M{"v": 3}})).OK(t).JobIDs
	require.Equal(t, ids[2:], q.Tenant.Jobs("status=pending").OK(t).IDs())
	requireObject(t, `{"v":3}`, q.Get(t, ids[2]).Payload)
	for _, id := range ids {
		q.Get(t, id)
	}
}

func TestRefusedBatchTakesAndSupersedesNothing(t *testing.T) {
	t.Parallel()
	q, debounce := newQueue(t), wire.Debounce("d", time.Hour)
	waiting := q.Enqueue(t, debounce)
	q.Tenant.CreateBatch(q.Job(wire.Unique("u")), q.Job(debounce), M{}).Refused(t, http.StatusBadRequest)
	require.Equal(t, wire.Pending, q.Get(t, waiting).Status)
	requireNew(t, q, wire.Unique("u"))
}

func TestResentDebounceSupersedesNothing(t *testing.T) {
	t.Parallel()
	q, debounce, key := newQueue(t), wire.Debounce("k", time.Hour), M{"idempotency_key": "first"}
	first := q.Enqueue(t, debounce, key)
	requireDuplicate(t, q, first, debounce, key)
	require.Equal(t, wire.Pending, q.Get(t, first).Status)

	batch := q.Tenant.Keyed("batch").CreateBatch(q.Job(debounce)).OK(t)
	last := q.Enqueue(t, debounce)
	requireDuplicate(t, q, first, debounce, key)
	require.Equal(t, batch, q.Tenant.Keyed("batch").CreateBatch(q.Job(debounce)).OK(t))
	require.Equal(t, []string{last}, q.Tenant.Jobs("status=pending").OK(t).IDs())
}

func TestResentUniqueCreateGetsItsFirstAnswer(t *testing.T) {
	t.Parallel()
	q, unique := newQueue(t), wire.Unique("k")
	original, duplicate := M{"idempotency_key": "original"}, M{"idempotency_key": "duplicate"}
	holder := q.Enqueue(t, unique, original)
	requireDuplicate(t, q, holder, unique, duplicate)
	runInOrder(t, q, holder)

	requireDuplicate(t, q, holder, unique, original)
	requireDuplicate(t, q, holder, unique, duplicate)
	requireNew(t, q, unique)
}
