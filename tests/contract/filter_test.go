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

func withTags(tags ...string) M { return M{"tags": tags} }

func asQuery(filter M) string {
	query := url.Values{}
	for name, value := range filter {
		query.Set(name, fmt.Sprint(value))
	}
	return query.Encode()
}

func jobsOfLetters(page wire.DeadLetterPage) []string {
	return wire.Map(page.DeadLetters, func(l wire.DeadLetter) string { return l.JobID })
}

func TestOneFilterServesEveryListAndBulkAction(t *testing.T) {
	t.Parallel()
	marks := []wire.Option{withTags("b", "a"), Config{"key": "k"}, M{"idempotency_key": "i"}}
	for _, filter := range []M{{"tag": "a"}, {"key": "k"}, {"idempotency_key": "i"}, {"tag": "b", "key": "k", "task_name": "work"}} {
		t.Run(asQuery(filter), func(t *testing.T) {
			q, query := newQueue(t), asQuery(filter)
			near := []wire.Option{withTags("b", "A", "k"), Config{"key": "a"}}
			for _, status := range []wire.Status{wire.Failed, wire.Running, wire.Pending} {
				jobIn(t, q, status, near...)
			}
			bury(t, neighbour(t, q), marks...)

			lease := q.Start(t, marks...)
			only := []string{lease.Job.ID}
			require.Equal(t, only, q.Tenant.Jobs(query).OK(t).IDs())
			require.Empty(t, q.Tenant.Jobs(query+"&queue=other").OK(t).Jobs)
			require.Empty(t, q.Tenant.Jobs(query+"&status=failed").OK(t).Jobs)
			require.Zero(t, q.Tenant.DeleteMany(filter).OK(t).Deleted)

			q.Worker.Fail(lease, "boom", wire.Permanent).OK(t)
			letters := q.Tenant.DeadLetters(query + "&include_total=true").OK(t)
			require.Equal(t, []any{only, new(1)}, []any{jobsOfLetters(letters), letters.Total})
			require.Equal(t, []string{"1 work: boom"}, summaries(q.Tenant.LetterGroups(query).OK(t)))
			require.Equal(t, 1, q.Tenant.ReplayMany(filter).OK(t).Replayed)
			require.Empty(t, q.Tenant.DeadLetters(query+"&replayed=false").OK(t).DeadLetters)
			require.Equal(t, 1, q.Tenant.DeleteMany(filter).OK(t).Deleted)

			// The replay has kept the tags and the key, but not the idempotency key.
			live := 2
			if filter["idempotency_key"] != nil {
				live = 1
			}
			q.Enqueue(t, marks...)
			require.Equal(t, live, q.Tenant.CancelMany(filter).OK(t).Cancelled)
			require.Len(t, q.Tenant.Jobs("key=a").OK(t).Jobs, 3)
		})
	}
}

func TestTaggedJobsPageInOrderAcrossStatusesAndTasks(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	var want []string
	for i := range 2 * len(allStatuses) {
		status, task := allStatuses[i%len(allStatuses)], M{"task_name": fmt.Sprint("task", i%4)}
		want = append(want, jobIn(t, q, status, task, withTags("t"), Config{"key": "k"}).Job.ID)
		jobIn(t, q, status, task)
	}
	for _, filter := range []string{"tag=t", "key=k"} {
		for order, want := range map[string][]string{"created_at+ASC": want, "": reversed(want)} {
			var got []string
			for page := (wire.JobPage{Page: wire.Page{HasMore: true}}); page.HasMore; {
				page = q.Tenant.Jobs(filter + "&limit=5&include_total=true&order_by=" + order + "&cursor=" + page.NextCursor).OK(t)
				require.Equal(t, new(len(want)), page.Total)
				got = append(got, page.IDs()...)
			}
			require.Equal(t, want, got)
		}
		span := asQuery(M{
			"created_after":  q.Get(t, want[1]).CreatedAt.Format(time.RFC3339Nano),
			"created_before": q.Get(t, want[4]).CreatedAt.Format(time.RFC3339Nano),
		})
		require.Equal(t, reversed(want[1:4]), q.Tenant.Jobs(filter+"&"+span).OK(t).IDs())
	}
}

func TestStepsAreFoundByTheirWorkflowAndByItsTags(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Launch(t, sibling(q).Step("other"))
	flow := q.LaunchWith(t, withTags("t"), q.Step("a"), wire.Nest("child", wire.Define(q.Step("inner"))))
	steps, query := q.ClaimSteps(t, "a", "inner"), "workflow_id="+flow.ID

	require.Equal(t, steps.IDs()[:1], q.Tenant.Jobs(query).OK(t).IDs())
	require.ElementsMatch(t, steps.IDs(), q.Tenant.Jobs("tag=t").OK(t).IDs())
	require.Empty(t, newTenant(t).Jobs(query).OK(t).Jobs)
	q.Worker.Fail(steps[0], "boom", wire.Permanent).OK(t)
	require.Equal(t, steps.IDs()[:1], jobsOfLetters(q.Tenant.DeadLetters(query).OK(t)))
}

func TestDeadLettersAreFoundByReasonAndByLiteralTextInAnyCase(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	full := failWith(t, q, "Disk 100% full:\nÉCHEC at C:\\tmp_1")
	spent := q.Start(t, Config{"max_retries": 0})
	q.Worker.Fail(spent, "disk 1000 tmpx1").OK(t)

	for text, want := range map[string][]string{
		"dISK": {spent.Job.ID, full}, "100%": {full}, "tmp_1": {full}, ":\néchec": {full}, `c:\`: {full}, ".*": {},
	} {
		require.Equal(t, want, jobsOfLetters(q.Tenant.DeadLetters(asQuery(M{"error_contains": text})).OK(t)), text)
	}
	require.Equal(t, []string{full}, jobsOfLetters(q.Tenant.DeadLetters("reason=non_retryable").OK(t)))
	var manyLetters []rune
	for letter := 'Ā'; len(manyLetters) < 512; letter++ {
		manyLetters = append(manyLetters, letter)
	}
	for _, text := range []string{string(manyLetters), strings.Repeat("k", 1024), `.*`, `[\`} {
		require.Empty(t, q.Tenant.DeadLetters(asQuery(M{"error_contains": text})).OK(t).DeadLetters, text)
	}
	require.Zero(t, q.Tenant.ReplayMany(M{"reason": "non_retryable", "error_contains": "1000"}).OK(t).Replayed)
	require.Equal(t, 1, q.Tenant.ReplayMany(M{"reason": "max_attempts_exceeded", "error_contains": "DISK"}).OK(t).Replayed)
}

func TestBadFiltersAreRefusedByName(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	for field, values := range map[string][]string{
		"key": {" ", "a\x00"}, "tag": {" ", "\xff", strings.Repeat("x", 256)}, "idempotency_key": {"\n"}, "workflow_id": {"nope"},
		"reason": {"nope"}, "error_contains": {" ", "a\x00", strings.Repeat("x", 1025)},
	} {
		for _, value := range values {
			filter := M{field: value}
			tenant.DeadLetters(asQuery(filter)).Refused(t, http.StatusBadRequest, field)
			tenant.LetterGroups(asQuery(filter)).Refused(t, http.StatusBadRequest, field)
			tenant.ReplayMany(filter).Refused(t, http.StatusBadRequest, field)
			tenant.CancelMany(filter).Refused(t, http.StatusBadRequest, field)
			tenant.DeleteMany(filter).Refused(t, http.StatusBadRequest, field)
		}
	}
	tenant.Jobs("workflow_id=nope").Refused(t, http.StatusBadRequest, "workflow_id", "UUID")
	tenant.DeleteMany(M{"tag": ""}).Refused(t, http.StatusBadRequest, "tag", "blank")
	tenant.CancelMany(M{"reason": "non_retryable"}).Refused(t, http.StatusBadRequest, "reason is not a known field")
	tenant.DeleteMany(M{"error_contains": "boom"}).Refused(t, http.StatusBadRequest, "error_contains is not a known field")
}
