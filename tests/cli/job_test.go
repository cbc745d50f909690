package cli_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type jobPage struct {
	Jobs    []struct{ ID string }
	HasMore bool `json:"has_more"`
	Total   *int
}

func (p jobPage) ids() (ids []string) {
	for _, job := range p.Jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

func TestEveryFlagOfCreateReachesTheJob(t *testing.T) {
	f := setup(t)
	args := append(strings.Fields(`job create --task resize --queue images --priority=-2 --key acme --tag a,b --tag c
		--metadata {"n":12345678901234567890} --max-retries 0 --retry-delay-secs 0 --retry-max-delay-secs 9 --retry-backoff fixed
		--jitter-factor 0 --timeout-secs 7 --enforce-timeout --dedupe-key d --dedupe-mode throttle --dedupe-secs 5
		--idempotency-key once --run-at 2099-01-01T02:00:00+02:00 --start-by 2099-06-01T00:00:00Z --payload`),
		"@"+f.write("payload.json", "\uFEFF{\r\n \"big\": 98765432109876543210\r\n}\r\n"))
	id := f.ok(args...)

	job, err := f.api.Jobs.Get(f.ctx, id)
	require.NoError(t, err)
	require.Equal(t, queueflow.JobConfig{RetryMaxDelaySecs: 9, Backoff: "fixed", TimeoutSecs: 7, Priority: -2}, job.Config)
	require.Equal(t, []string{"resize", "images", "once", `{"big":98765432109876543210}`, "2099-01-01T00:00:00Z"},
		[]string{job.Task, job.Queue, job.IdempotencyKey, string(job.Payload), job.ScheduledAt.Format(time.RFC3339)})
	require.Equal(t, queueflow.Extras{
		Key: "acme", Tags: []string{"a,b", "c"}, Dedupe: queueflow.Throttle("d", 5*time.Second), EnforceTimeout: true,
		StartBy: time.Date(2099, 6, 1, 0, 0, 0, 0, time.UTC),
	}, job.Extras())
	require.Contains(t, f.ok("job", "get", id), "12345678901234567890")
	f.prints(`{"job_id": "`+id+`", "duplicate": true}`, append(args, "-o", "json")...)
}

func TestADelayedJobIsExplainedPromotedWatchedAndDeleted(t *testing.T) {
	f := setup(t)
	f.work(`echo busy >&2; cat`)
	id := f.ok("job", "create", "--task", "t", "--run-at", "7d", "--payload", `{"n": 1}`)
	explanation := read[queueflow.Explanation](f.shell, "job", "explain", id)
	require.Equal(t, queueflow.CauseScheduled, explanation.Cause)
	require.WithinDuration(t, time.Now().Add(7*24*time.Hour), explanation.Until, time.Hour)
	f.fails(8, "still unfinished", "job", "wait", id, "--timeout-secs", "1")
	f.fails(5, "conflict", "job", "delete", id)

	watch := f.spawn("job", "watch", id)
	f.eventually("the watch has begun", func() bool { return strings.Contains(watch.Stdout(), `"status":"pending"`) })
	require.Empty(t, f.ok("job", "promote", id))
	require.NoError(t, watch.Wait())
	require.Contains(t, watch.Stdout(), `"result":{"n":1}`)
	require.Contains(t, f.ok("job", "attempts", id, "-o", "table"), "Log of attempt 1:\n  busy")

	f.ok("job", "delete", id)
	f.fails(4, "not found", "job", "get", id)
	require.Contains(t, f.ok("job", "create", "--task", "t", "--wait"), `"status": "completed"`)
	cancelled := f.ok("job", "create", "--task", "t", "--queue", "idle")
	f.ok("job", "cancel", cancelled)
	f.fails(7, "ended as cancelled", "job", "watch", cancelled)
}

func TestListsArePagedAndFiltered(t *testing.T) {
	f := setup(t)
	ids, err := f.api.Jobs.EnqueueBatch(f.ctx, slices.Repeat([]queueflow.JobSpec{{Task: "many"}}, 120))
	require.NoError(t, err)
	odd := f.enqueue(queueflow.JobSpec{Task: "odd", Queue: "q", Key: "k", Tags: []string{"tag"}, IdempotencyKey: "i"})
	list := func(flags string) jobPage { return read[jobPage](f.shell, strings.Fields("job list "+flags)...) }

	first := list("")
	require.Equal(t, []any{50, odd, true, (*int)(nil)}, []any{len(first.Jobs), first.Jobs[0].ID, first.HasMore, first.Total})
	page := list("--task many --oldest-first --offset 98 --limit 22 --include-total")
	require.Equal(t, []any{ids[98:], false, 120}, []any{page.ids(), page.HasMore, *page.Total})
	require.Equal(t, append(ids, odd), list("--all --oldest-first --status pending --created-after 1d").ids())
	for _, filter := range []string{"--queue q", "--task odd", "--key k", "--tag tag", "--idempotency-key i"} {
		require.Equal(t, []string{odd}, list(filter).ids(), filter)
	}
	f.prints(`{"jobs": [], "has_more": false}`, "job", "list", "--created-before", "1d")
}

func TestBulkActionsGoPastTheServersBatchButNeverPastTheirFilter(t *testing.T) {
	f := setup(t, "--max-batch", "4")
	for range 11 {
		f.enqueue(queueflow.JobSpec{Task: "doomed"})
	}
	kept := f.enqueue(queueflow.JobSpec{Task: "kept"})

	f.fails(2, "--task must not be blank", "job", "cancel-many", "--task", "")
	f.prints(`{"cancelled": 6}`, "job", "cancel-many", "--task", "doomed", "--limit", "6")
	f.prints(`{"cancelled": 5}`, "job", "cancel-many", "--task", "doomed", "--limit", "1", "--all")
	f.fails(2, "filter", "job", "delete-many")
	f.prints(`{"deleted": 11}`, "job", "delete-many", "--status", "cancelled")
	require.Equal(t, []string{kept}, read[jobPage](f.shell, "job", "list", "--status", "pending").ids())
}

func TestDeadLettersAreGroupedReplayedAndDeleted(t *testing.T) {
	f := setup(t, "--max-batch", "2")
	worker := f.work(`echo "no $QUEUEFLOW_JOB_TASK" >&2; exit 65`)
	f.fails(7, "no card", "job", "create", "--task", "card", "--wait")
	for range 4 {
		f.await(f.enqueue(queueflow.JobSpec{Task: "mail"}))
	}
	require.NoError(t, worker.Terminate())

	groups := read[struct{ Groups []queueflow.DeadLetterGroup }](f.shell, "dlq", "groups").Groups
	require.Equal(t, []any{2, 4, "exit status 65: no mail"}, []any{len(groups), groups[0].Count, groups[0].Error})
	require.Contains(t, f.ok("dlq", "get", "1"), `"task_name": "card"`)
	require.Equal(t, "card", read[queueflow.Job](f.shell, "job", "get", f.ok("dlq", "replay", "1")).Task)
	f.fails(5, "conflict", "dlq", "replay", "1")
	f.ok("dlq", "delete", "2")
	require.Contains(t, f.ok("dlq", "list", "--no-replayed", "--reason", "non_retryable", "--error-contains", "MAIL", "--include-total"), `"total": 3`)

	replays := read[struct{ Results []queueflow.Replay }](f.shell, "dlq", "replay-many", "--all", "--error-equals", groups[0].Error, "--spread-secs", "86400").Results
	require.Len(t, replays, 3)
	require.True(t, slices.ContainsFunc(f.jobs(), func(job *queueflow.Job) bool { return job.ScheduledAt.After(time.Now().Add(time.Minute)) }))
}
