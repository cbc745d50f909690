package contract

import (
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

const (
	mebibyte    = 1 << 20
	lambdaLimit = 6_000_000 // bytes in a reply
)

// objectOfSize returns a JSON object of exactly size bytes.
func objectOfSize(size int) raw {
	return raw(`{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}`)
}

// objectOfDepth returns depth objects, each inside the last.
func objectOfDepth(depth int) raw {
	return raw(strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth))
}

// nameOfSize returns a unique name of size bytes and fewer characters.
func nameOfSize(size int) string {
	name := rand.Text() + "éé"
	return name + strings.Repeat("x", size-len(name))
}

func TestJobMayReachEachLimitButNotPassIt(t *testing.T) {
	t.Parallel()
	number := func(n int) any { return n }
	name := func(n int) any { return nameOfSize(n) }
	for _, test := range []struct {
		field      string
		last, next int
		value      func(int) any
	}{
		{"task_name", 255, 256, name},
		{"idempotency_key", 255, 256, name},
		{"payload", mebibyte, mebibyte + 1, func(n int) any { return objectOfSize(n) }},
		{"payload", 128, 129, func(n int) any { return objectOfDepth(n) }},
		{"metadata", 128, 129, func(n int) any { return objectOfDepth(n) }},
		{"config.queue", 128, 129, name},
		{"config.max_retries", 0, -1, number},
		{"config.max_retries", 1000, 1001, number},
		{"config.retry_delay_secs", 0, -1, number},
		{"config.retry_delay_secs", 2592000, 2592001, number},
		{"config.retry_max_delay_secs", 0, -1, number},
		{"config.retry_max_delay_secs", 2592000, 2592001, number},
		{"config.timeout", 1, 0, number},
		{"config.timeout_secs", 86400, 86401, number},
		{"config.priority", math.MinInt32, math.MinInt32 - 1, number},
		{"config.priority", math.MaxInt32, math.MaxInt32 + 1, number},
		{"config.jitter_factor", 0, -1, number},
		{"config.jitter_factor", 1, 2, number},
	} {
		t.Run(fmt.Sprint(test.field, " ", test.last), func(t *testing.T) {
			q := newQueue(t)
			q.Tenant.Create(q.Job(set(test.field, test.value(test.next)))).Refused(t, http.StatusBadRequest, leaf(test.field))
			requireNothingStored(t, q.Tenant)
			q.Get(t, q.Enqueue(t, set(test.field, test.value(test.last))))
		})
	}
}

func TestKeyHeaderMayReachItsLimitButNotPassIt(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	over, at := q.Tenant.Keyed(nameOfSize(256)), q.Tenant.Keyed(nameOfSize(255))

	over.Create(q.Job()).Refused(t, http.StatusBadRequest, "idempotency", "255")
	over.CreateBatch(q.Job()).Refused(t, http.StatusBadRequest, "idempotency", "255")
	at.Create(q.Job()).OK(t)
	at.CreateBatch(q.Job()).OK(t)
}

func TestResultMayReachEachLimitButNotPassIt(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for limit, result := range map[int]func(int) raw{mebibyte: objectOfSize, 128: objectOfDepth} {
		lease := q.Start(t)
		q.Worker.Complete(lease, result(limit+1)).Refused(t, http.StatusBadRequest, "result")
		q.Worker.Complete(lease, result(limit)).OK(t)
		require.Len(t, q.Get(t, lease.Job.ID).Result, len(result(limit)))
	}
}

func TestRequestMayBeTwoMebibytesButNoMore(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	job := verbatimJob(q, "{}")
	padded := job + wire.Verbatim(strings.Repeat(" ", 2*mebibyte-len(job)))

	q.Tenant.Create(padded+" ").Refused(t, http.StatusRequestEntityTooLarge)
	requireNothingStored(t, q.Tenant)
	q.Tenant.Create(padded).OK(t)
}

func TestCallMayCarryAThousandItemsButNoMore(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Tenant.CreateBatch(q.Jobs(1001)...).Refused(t, http.StatusBadRequest, "jobs", "1000")
	q.Tenant.CreateEach(q.Jobs(1001)...).Refused(t, http.StatusBadRequest, "jobs", "1000")
	requireNothingStored(t, q.Tenant)
	require.Len(t, q.Fill(t, 1000), 1000)
	require.Len(t, q.Tenant.CreateEach(q.Jobs(1000)...).OK(t).Results, 1000)

	reports := q.Take(t, 1001).Reports("complete")
	require.Len(t, reports, 1000)
	q.Worker.Exchange(q.Name, M{"reports": append(reports, reports[0])}).Refused(t, http.StatusBadRequest, "reports", "1000")
	require.Zero(t, q.Tenant.Stats().OK(t).JobsCompleted)
	require.Equal(t, slices.Repeat([]int{http.StatusNoContent}, 1000), q.Report(t, reports...).Codes())

	q.Enqueue(t)
	require.Equal(t, 1000, q.Tenant.CancelMany(M{"limit": 1001}).OK(t).Cancelled)
}

func TestRepliesStopShortOfLambdasLimitAndLoseNothing(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	var ids []string
	for range 7 {
		ids = append(ids, q.Enqueue(t, M{"payload": objectOfSize(mebibyte)}))
	}

	var listed []string
	for query := "order_by=created_at+ASC"; len(listed) < len(ids); {
		reply := q.Tenant.Jobs(query)
		page := reply.OK(t)
		require.Less(t, len(reply.Body), lambdaLimit)
		listed = append(listed, page.IDs()...)
		require.NotEmpty(t, page.Jobs)
		require.Equal(t, len(listed) < len(ids), page.HasMore)
		query = "order_by=created_at+ASC&cursor=" + url.QueryEscape(page.NextCursor)
	}
	require.Equal(t, ids, listed)

	var leased []string
	for len(leased) < len(ids) {
		reply := q.Worker.Lease(q.Name, M{"max_jobs": 100, "lease_secs": 600})
		leases := reply.OK(t).Jobs
		require.Less(t, len(reply.Body), lambdaLimit)
		require.NotEmpty(t, leases)
		leased = append(leased, leases.IDs()...)
		require.Equal(t, len(leased), statsOf(t, q).Running, "only jobs in the reply are leased")
	}
	require.Equal(t, ids, leased)
}
