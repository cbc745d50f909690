package contract

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestWorkflowsAreFilteredPagedAndCounted(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	all := wire.Map([]wire.WorkflowStatus{"completed", "failed", "partially_failed", "cancelled", "running"},
		func(status wire.WorkflowStatus) wire.Workflow { return flowIn(t, q, status).Get(t) })
	middle := all[2].CreatedAt.Format(time.RFC3339Nano)
	cursor := func(query string) string {
		return query + "&cursor=" + url.QueryEscape(q.Tenant.Workflows(query).OK(t).NextCursor)
	}

	for query, want := range map[string]struct {
		listed []int
		total  int
		more   bool
	}{
		"":                           {[]int{4, 3, 2, 1, 0}, 5, false},
		"order_by=created_at+ASC":    {[]int{0, 1, 2, 3, 4}, 5, false},
		"queue=unused&replayed=true": {[]int{4, 3, 2, 1, 0}, 5, false},
		"limit=0":                    {[]int{4}, 5, true},
		"limit=2&offset=3":           {[]int{1, 0}, 5, false},
		"status=completed":           {[]int{0}, 1, false},
		"status=failed":              {[]int{1}, 1, false},
		"status=partially_failed":    {[]int{2}, 1, false},
		"status=cancelled":           {[]int{3}, 1, false},
		"status=running":             {[]int{4}, 1, false},
		"status=created":             {nil, 0, false},
		"status=%00":                 {nil, 0, false},
		"created_after=" + middle:    {[]int{4, 3, 2}, 3, false},
		"created_before=" + middle:   {[]int{1, 0}, 2, false},

		cursor("limit=2"):                         {[]int{2, 1}, 5, true},
		cursor("limit=3&order_by=created_at+ASC"): {[]int{3, 4}, 5, false},
	} {
		page := q.Tenant.Workflows("include_total=true&" + query).OK(t)
		require.Equal(t, wire.Map(want.listed, func(i int) wire.Workflow { return all[i] }), page.Workflows, query)
		require.Equal(t, &want.total, page.Total, query)
		require.Equal(t, want.more, page.HasMore, query)
		require.Equal(t, want.more, page.NextCursor != "", query)
	}
	q.Tenant.Workflows("cursor=nonsense").Refused(t, http.StatusBadRequest, "cursor")
	require.Equal(t, wire.Stats{
		JobsCreated: 5, JobsCompleted: 1, JobsFailed: 2, JobsDeadLettered: 2,
		WorkflowsCreated: 5, WorkflowsCompleted: 1, WorkflowsFailed: 2,
	}, q.Tenant.Stats().OK(t))
}

func TestPagesOfLargeWorkflowsStopShortOfLambdasLimitAndLoseNothing(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	var ids []string
	for range 7 {
		ids = append(ids, q.LaunchWith(t, wire.Given(objectOfSize(mebibyte)), wire.Gate("a")).ID)
	}

	var listed []string
	for query := ""; len(listed) < len(ids); {
		reply := q.Tenant.Workflows(query)
		page := reply.OK(t)
		require.Less(t, len(reply.Body), lambdaLimit)
		require.NotEmpty(t, page.Workflows)
		listed = append(listed, page.IDs()...)
		require.Equal(t, len(listed) < len(ids), page.HasMore)
		query = "cursor=" + url.QueryEscape(page.NextCursor)
	}
	require.Equal(t, reversed(ids), listed)
}
