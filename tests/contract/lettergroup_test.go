package contract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// failWith makes a job fail for good with the message, and returns its id.
func failWith(t *testing.T, q wire.Queue, message string, options ...wire.Option) string {
	t.Helper()
	lease := q.Start(t, options...)
	q.Worker.Fail(lease, message, wire.Permanent).OK(t)
	return lease.Job.ID
}

func summaries(reply wire.LetterGroups) []string {
	return wire.Map(reply.Groups, func(g wire.LetterGroup) string { return fmt.Sprint(g.Count, " ", g.TaskName, ": ", g.ErrorMessage) })
}

func TestDeadLettersAreGroupedByTaskAndErrorLargestFirst(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	require.Empty(t, q.Tenant.LetterGroups("").OK(t).Groups)
	for _, message := range []string{"rare", "common", "common", "common"} {
		failWith(t, q, message)
	}
	for range 2 {
		failWith(t, sibling(q), "common", M{"task_name": "other"})
	}
	failWith(t, neighbour(t, q), "common")

	all, letters := q.Tenant.LetterGroups("limit=3").OK(t), q.Tenant.DeadLetters("order_by=created_at+ASC").OK(t).DeadLetters
	require.Equal(t, []string{"3 work: common", "2 other: common", "1 work: rare"}, summaries(all))
	require.False(t, all.HasMore)
	require.Equal(t, []time.Time{letters[1].CreatedAt, letters[3].CreatedAt}, []time.Time{all.Groups[0].OldestAt, all.Groups[0].NewestAt})
	require.Equal(t, wire.LetterGroups{Groups: all.Groups[:2], HasMore: true}, q.Tenant.LetterGroups("limit=2").OK(t))
	require.Equal(t, all.Groups[2:], q.Tenant.LetterGroups("error_contains=RARE").OK(t).Groups)

	q.Tenant.Replay(letters[0].ID).OK(t)
	require.Equal(t, all.Groups[:2], q.Tenant.LetterGroups("").OK(t).Groups)
	require.Equal(t, all.Groups[2:], q.Tenant.LetterGroups("replayed=true").OK(t).Groups)
}

func TestOneGroupIsReplayedByItsExactError(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	failWith(t, q, "timeout after 5s")
	failWith(t, q, "Timeout")
	failWith(t, q, "timeout")
	q.Tenant.ReplayMany(M{"error_equals": "a\x00"}).Refused(t, http.StatusBadRequest, "error_equals")
	require.Equal(t, 1, q.Tenant.ReplayMany(M{"error_equals": "timeout"}).OK(t).Replayed)
	require.Equal(t, []string{"1 work: timeout"}, summaries(q.Tenant.LetterGroups("replayed=true").OK(t)))
}

func TestReplaysAreSpreadEvenly(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	// So large that they cannot all be replayed in one transaction.
	for range 8 {
		failWith(t, q, "boom", M{"payload": M{"text": strings.Repeat("x", 900_000)}})
	}
	for _, secs := range []any{-1, 1e12, "soon"} {
		q.Tenant.ReplayMany(M{"spread_secs": secs}).Refused(t, http.StatusBadRequest, "spread_secs")
	}

	results := q.Tenant.ReplayMany(M{"spread_secs": 8 * 3600}).OK(t).Results
	require.Len(t, results, 8)
	first := q.Get(t, results[0].JobID).ScheduledAt
	for i, result := range results {
		require.Equal(t, time.Duration(i)*time.Hour, q.Get(t, result.JobID).ScheduledAt.Sub(first))
	}
	require.Equal(t, []string{results[0].JobID}, q.Take(t, 8).IDs())
	require.Zero(t, q.Tenant.ReplayMany(M{"spread_secs": 60}).OK(t).Replayed)
}
