package contract

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestDeadLetterSaysWhyTheJobDied(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		retries int
		report  M
		reason  string
	}{
		"out of attempts":            {0, nil, "max_attempts_exceeded"},
		"permanent":                  {3, wire.Permanent, "non_retryable"},
		"permanent on the last try":  {0, wire.Permanent, "non_retryable"},
		"no handler knows this task": {3, M{"retryable": false, "reason": "handler_not_found"}, "handler_not_found"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			lease := q.Start(t, Config{"max_retries": test.retries})
			q.Worker.Fail(lease, "boom", test.report).OK(t)

			letter := onlyDeadLetter(t, q)
			require.Equal(t, wire.DeadLetter{
				ID:           letter.ID,
				JobID:        lease.Job.ID,
				QueueName:    q.Name,
				TaskName:     "work",
				Reason:       test.reason,
				ErrorMessage: "boom",
				TenantID:     lease.Job.TenantID,
				CreatedAt:    letter.CreatedAt,
			}, letter)
			require.Equal(t, letter, q.Tenant.DeadLetter(letter.ID).OK(t))
			require.Equal(t, wire.Failed, q.Get(t, lease.Job.ID).Status)
		})
	}
}

func TestReplayMakesAFreshCopyOfTheJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letter := bury(t, q,
		M{"payload": M{"a": 1}, "metadata": M{"b": 2}, "idempotency_key": "k"},
		Config{"priority": 4, "max_retries": 9},
	)
	dead := q.Get(t, letter.JobID)
	id := q.Tenant.Replay(letter.ID).OK(t).JobID

	job := q.Get(t, id)
	require.Equal(t, wire.Job{
		ID:          id,
		QueueName:   q.Name,
		TaskName:    dead.TaskName,
		Payload:     dead.Payload,
		Config:      dead.Config,
		Status:      wire.Pending,
		CreatedAt:   job.CreatedAt,
		ScheduledAt: job.CreatedAt,
		Metadata:    job.Metadata,
		TenantID:    dead.TenantID,
	}, job)
	requireReplayOf(t, letter, job, `"b":2`)
	require.Equal(t, dead, q.Get(t, dead.ID))
	require.Equal(t, id, q.Claim(t).Job.ID)

	replayed := q.Tenant.DeadLetter(letter.ID).OK(t)
	require.Equal(t, id, replayed.ReplayJobID)
	require.NotZero(t, replayed.ReplayedAt)
}

func requireReplayOf(t *testing.T, letter wire.DeadLetter, job wire.Job, ownMetadata string) {
	t.Helper()
	want := fmt.Sprintf(`{%s,"replayed_from_job":%q,"replayed_from_dead_letter":%d}`, ownMetadata, letter.JobID, letter.ID)
	require.JSONEq(t, want, string(job.Metadata))
	require.Equal(t, 1, strings.Count(string(job.Metadata), "replayed_from_job"))
}

func TestReplayOfAReplayNamesItsOwnOrigin(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.Replay(bury(t, q, M{"metadata": M{"b": 2}}).ID).OK(t)
	q.Worker.Fail(q.Claim(t), "again", wire.Permanent).OK(t)

	letter := q.Tenant.DeadLetters("replayed=false").OK(t).DeadLetters[0]
	requireReplayOf(t, letter, q.Get(t, q.Tenant.Replay(letter.ID).OK(t).JobID), `"b":2`)
}

func TestDeadLetterReplaysOnce(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letter := bury(t, q)
	q.Tenant.Replay(letter.ID).OK(t)

	q.Tenant.Replay(letter.ID).Refused(t, http.StatusConflict, "conflict: ")
	require.Equal(t, wire.Replays{Results: []wire.Replay{}}, q.Tenant.ReplayMany(M{}).OK(t))
	require.Len(t, q.Take(t, 10), 1)
}

// threeDeadLetters returns letters for tasks a, b and a, oldest first. The
// last is from another queue.
func threeDeadLetters(t *testing.T, q wire.Queue) []wire.DeadLetter {
	t.Helper()
	return []wire.DeadLetter{
		bury(t, q, M{"task_name": "a"}),
		bury(t, q, M{"task_name": "b"}),
		bury(t, sibling(q), M{"task_name": "a"}),
	}
}

func TestDeadLettersAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letters := threeDeadLetters(t, q)
	q.Tenant.Replay(letters[1].ID).OK(t)
	letters[1] = q.Tenant.DeadLetter(letters[1].ID).OK(t)
	middle := letters[1].CreatedAt.Format(time.RFC3339Nano)
	newest := q.Tenant.DeadLetters("limit=1&include_total=true").OK(t)
	require.Equal(t, wire.Page{Limit: 1, HasMore: true, Total: new(3), NextCursor: newest.NextCursor}, newest.Page)

	for query, want := range map[string][]int{
		"":                         {2, 1, 0},
		"order_by=created_at+ASC":  {0, 1, 2},
		"limit=1&offset=1":         {1},
		"queue=" + q.Name:          {1, 0},
		"task_name=a":              {2, 0},
		"replayed=true":            {1},
		"replayed=false":           {2, 0},
		"created_after=" + middle:  {2, 1},
		"created_before=" + middle: {0},
		"status=running":           {2, 1, 0},

		"cursor=" + url.QueryEscape(newest.NextCursor): {1, 0},
	} {
		listed := q.Tenant.DeadLetters(query).OK(t).DeadLetters
		require.Equal(t, wire.Map(want, func(i int) wire.DeadLetter { return letters[i] }), listed, query)
	}
}

func TestBulkReplayTakesWhatItsFilterMatchesOldestFirst(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		filter func(letters []wire.DeadLetter) M
		want   []int
	}{
		"everything":     {func([]wire.DeadLetter) M { return M{} }, []int{0, 1, 2}},
		"limit":          {func([]wire.DeadLetter) M { return M{"limit": 2} }, []int{0, 1}},
		"task":           {func([]wire.DeadLetter) M { return M{"task_name": "a"} }, []int{0, 2}},
		"queue":          {func(l []wire.DeadLetter) M { return M{"queue": l[2].QueueName} }, []int{2}},
		"created after":  {func(l []wire.DeadLetter) M { return M{"created_after": l[1].CreatedAt} }, []int{1, 2}},
		"created before": {func(l []wire.DeadLetter) M { return M{"created_before": l[1].CreatedAt} }, []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			letters := threeDeadLetters(t, q)
			require.Zero(t, newTenant(t).ReplayMany(test.filter(letters)).OK(t).Replayed, "another tenant's filter")

			replays := q.Tenant.ReplayMany(test.filter(letters)).OK(t)
			want := wire.Map(test.want, func(i int) wire.Replay {
				letter := q.Tenant.DeadLetter(letters[i].ID).OK(t)
				require.Equal(t, letter.TaskName, q.Get(t, letter.ReplayJobID).TaskName)
				return wire.Replay{DeadLetterID: letter.ID, JobID: letter.ReplayJobID}
			})
			require.Equal(t, wire.Replays{Results: want, Replayed: len(want)}, replays)
		})
	}
}
