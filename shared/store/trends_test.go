package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

func TestTrendsFollowTheRollUpAndExpire(t *testing.T) {
	b := newBench(t)
	tenant := draft().Tenant
	b.fill(9, retries(0))
	b.report(job.Complete, b.claim(2)...)
	b.ok(b.RollUpCounts(b.ctx))
	b.sql(`UPDATE queueflow.minutes SET minute = minute - interval '2 hours'`)
	b.report(job.Fail, b.claim(3)...)
	b.ok(b.RollUpCounts(b.ctx))
	b.report(job.Complete, b.claim(1)...)
	must(b.DeleteMatching(b.ctx, tenant, job.Filter{}, []job.Status{job.Completed, job.Failed}, 100))
	b.fill(5, of("neighbour"))
	b.ok(b.RollUpCounts(b.ctx))

	window := Window{Start: time.Now().Add(-210 * time.Minute), Step: time.Hour, Periods: 4}
	require.Equal(t, map[string][]Period{mail: {{}, {Completed: 2, Waiting: 7}, {Waiting: 7}, {Completed: 1, Failed: 3, Waiting: 3}}},
		must(b.Trends(b.ctx, tenant, nil, window)), "deleting jobs does not change what happened")

	b.sql(`UPDATE queueflow.minutes SET expires_at = now() - interval '1 second' WHERE minute < now() - interval '1 hour'`)
	b.ok(b.ForgetLapsed(b.ctx, 100))
	require.Equal(t, []Period{{Waiting: 7}, {Waiting: 7}, {Waiting: 7}, {Completed: 1, Failed: 3, Waiting: 3}},
		must(b.Trends(b.ctx, tenant, new(mail), window))[mail])
}

func TestPayloadSearchReadsOneWindowAtATime(t *testing.T) {
	b := newBench(t)
	needle := func(d *job.Draft) { d.Payload = job.Object(`{"to":"100%_Needle"}`) }
	old := b.enqueue(needle)
	b.fill(SearchedJobs)
	b.enqueue(needle, of("neighbour"))
	recent := b.enqueue(needle)

	var found [][]job.ID
	for paging := (Paging{Limit: 10}); len(found) == 0 || paging.After != nil; {
		page := must(b.JobSummaries(b.ctx, draft().Tenant, Browsing{Statuses: job.Statuses, Payload: new("0%_nEEdle")}, paging))
		require.Len(t, page.Items, 1)
		found, paging.After = append(found, []job.ID{page.Items[0].ID}), page.Next
	}
	require.Equal(t, [][]job.ID{{recent}, {old}}, found)
}
