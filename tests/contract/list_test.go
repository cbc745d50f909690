package contract

import (
	"cmp"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestListIsNewestFirstUnlessAskedExactly(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := []string{q.Enqueue(t), q.Enqueue(t), q.Enqueue(t)}
	for query, want := range map[string][]string{
		"":                          reversed(ids),
		"order_by=created_at+ASC":   ids,
		"order_by=created_at%20ASC": ids,
		"order_by=created_at+asc":   reversed(ids),
		"order_by=priority":         reversed(ids),
		"unknown=1&replayed=true":   reversed(ids),
	} {
		require.Equal(t, want, q.Tenant.Jobs(query).OK(t).IDs(), query)
	}
}

func TestLimitAndOffsetAreClampedAndEchoed(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 120)
	all := append(q.Tenant.Jobs("limit=100").OK(t).IDs(), q.Tenant.Jobs("offset=100").OK(t).IDs()...)
	require.Len(t, all, 120)

	for query, want := range map[string]wire.Page{
		"":                    {Limit: 50, HasMore: true},
		"limit=0":             {Limit: 1, HasMore: true},
		"limit=-3&offset=-3":  {Limit: 1, HasMore: true},
		"limit=101":           {Limit: 100, HasMore: true},
		"limit=10&offset=109": {Limit: 10, Offset: 109, HasMore: true},
		"limit=10&offset=110": {Limit: 10, Offset: 110},
		"offset=500":          {Limit: 50, Offset: 500},
	} {
		t.Run(query, func(t *testing.T) {
			page := q.Tenant.Jobs(query).OK(t)
			if want.HasMore {
				require.NotEmpty(t, page.NextCursor)
				want.NextCursor = page.NextCursor
			}
			require.Equal(t, want, page.Page)
			require.Equal(t, all[min(want.Offset, 120):min(want.Offset+want.Limit, 120)], page.IDs())
		})
	}
}

func TestCursorVisitsEveryJobOnceInOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	// The jobs of a batch may share a creation time, so pages end inside ties.
	want := slices.Concat(q.Fill(t, 12), q.Fill(t, 11))

	for order, direction := range map[string]int{"created_at+ASC": 1, "created_at+DESC": -1} {
		query := "limit=5&order_by=" + order
		page := q.Tenant.Jobs(query).OK(t)
		seen := page.Jobs
		for page.HasMore {
			page = q.Tenant.Jobs(query + "&cursor=" + url.QueryEscape(page.NextCursor)).OK(t)
			seen = append(seen, page.Jobs...)
			require.LessOrEqual(t, len(seen), len(want))
		}
		require.ElementsMatch(t, want, wire.JobPage{Jobs: seen}.IDs())
		require.True(t, slices.IsSortedFunc(seen, func(a, b wire.Job) int {
			return direction * cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
		}), order)
	}
}

func TestCursorIgnoresOffsetAndNewerJobsButTotalCountsAll(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := []string{q.Enqueue(t), q.Enqueue(t), q.Enqueue(t)}
	cursor := q.Tenant.Jobs("limit=1").OK(t).NextCursor
	q.Enqueue(t)

	page := q.Tenant.Jobs("offset=7&include_total=true&cursor=" + url.QueryEscape(cursor)).OK(t)
	require.Equal(t, reversed(ids[:2]), page.IDs())
	require.Equal(t, wire.Page{Limit: 50, Offset: 7, Total: new(4)}, page.Page)
}

// requireListed checks both the page and the total of a filter.
func requireListed(t *testing.T, tenant wire.Client, filter string, ids ...string) {
	t.Helper()
	page := tenant.Jobs("include_total=true&" + filter).OK(t)
	require.ElementsMatch(t, ids, page.IDs(), filter)
	require.Equal(t, new(len(ids)), page.Total, filter)
}

func TestListFiltersByStatus(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	jobs := wire.Map(allStatuses, func(status wire.Status) wire.Job { return jobIn(t, q, status).Job })
	require.Equal(t, reversed(jobs), q.Tenant.Jobs("").OK(t).Jobs)

	// Claimable jobs have the same statuses as those that must wait.
	dueRetry := jobIn(t, q, wire.Retrying, wire.RetryAtOnce).Job.ID
	due := map[wire.Status][]string{wire.Retrying: {dueRetry}, wire.Pending: {q.Enqueue(t)}}
	for _, job := range jobs {
		requireListed(t, q.Tenant, "status="+string(job.Status), append(due[job.Status], job.ID)...)
	}
	requireListed(t, q.Tenant, "status=unheard-of")
	requireListed(t, q.Tenant, "status=%00")
}

func TestListFiltersByQueueTaskAndTime(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first, second := q.Enqueue(t, M{"task_name": "a"}), q.Enqueue(t, M{"task_name": "b%"})
	third := sibling(q).Enqueue(t, M{"task_name": "a"})
	middle := q.Get(t, second).CreatedAt
	at := func(when time.Time) string { return url.QueryEscape(when.Format(time.RFC3339Nano)) }

	requireListed(t, q.Tenant, "queue="+q.Name, first, second)
	requireListed(t, q.Tenant, "queue=unused")
	requireListed(t, q.Tenant, "task_name=a", first, third)
	requireListed(t, q.Tenant, "task_name=b%25", second)
	requireListed(t, q.Tenant, "task_name=%25")
	requireListed(t, q.Tenant, "task_name=a&status=pending&queue="+q.Name, first)
	requireListed(t, q.Tenant, "created_after="+at(middle), second, third)
	requireListed(t, q.Tenant, "created_after="+at(middle.Add(time.Microsecond)), third)
	requireListed(t, q.Tenant, "created_before="+at(middle), first)
	requireListed(t, q.Tenant, "created_before="+at(middle.Add(time.Microsecond)), first, second)
	requireListed(t, q.Tenant, "created_before="+at(middle.In(time.FixedZone("", 9*3600))), first)
	requireListed(t, q.Tenant, "created_after=1900-01-01T00:00:00Z&created_before=9999-01-01T00:00:00Z", first, second, third)
}
