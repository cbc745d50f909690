package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// metrics maps series, without the prefix they all share, to values.
type metrics map[string]float64

func fetchMetricsPath(t *testing.T, server *harness.Server, path string) string {
	t.Helper()
	resp, err := wire.Client{URL: strings.TrimSuffix(server.MetricsURL, "/metrics")}.Fetch(path)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.Status)
	return string(resp.Body)
}

func scrape(t *testing.T, server *harness.Server) metrics {
	t.Helper()
	found := metrics{}
	for line := range strings.Lines(fetchMetricsPath(t, server, "/metrics")) {
		if sample, ok := strings.CutPrefix(line, "queueflow_"); ok {
			var series string
			var value float64
			_, err := fmt.Sscan(sample, &series, &value)
			require.NoError(t, err, line)
			found[series] = value
		}
	}
	return found
}

// awaitMetrics waits for each series to have its value; gauges may lag.
func awaitMetrics(t *testing.T, server *harness.Server, want metrics) {
	t.Helper()
	for series, value := range want {
		wire.Eventually(t, fmt.Sprint(series, " is ", value), func() bool {
			got, ok := scrape(t, server)[series]
			return ok && got == value
		})
	}
}

func TestCountersAndHistogramsFollowRemoteWorkers(t *testing.T) {
	t.Parallel()
	server := start(t, testdb.New(t))
	q := queueAt(server.URL)
	require.Equal(t, "ok", strings.TrimSpace(fetchMetricsPath(t, server, "/health")))
	awaitMetrics(t, server, metrics{"jobs_created_total": 0, "jobs_completed_total": 0, "store_up": 1})

	q.Fill(t, 5)
	for range 2 { // A repeat is not counted.
		q.Enqueue(t, M{"idempotency_key": "k"})
	}
	leases := q.Take(t, 6)
	for range 2 {
		q.Report(t, leases[:3].Reports("complete")...)
		q.Report(t, leases[3:5].Reports("fail", M{"error": "boom"})...)
		q.Worker.Fail(leases[5], "boom", wire.Permanent).OK(t)
	}

	awaitMetrics(t, server, metrics{
		"jobs_created_total":       6,
		"jobs_completed_total":     3,
		"jobs_retried_total":       2,
		"jobs_failed_total":        1,
		"jobs_dead_lettered_total": 1,

		"job_queue_wait_seconds_count":              6,
		`job_queue_wait_seconds_bucket{le="300"}`:   6,
		"handler_duration_seconds_count":            6,
		`handler_duration_seconds_bucket{le="300"}`: 6,
	})
}

func TestCountersFollowWorkflows(t *testing.T) {
	t.Parallel()
	server := start(t, testdb.New(t))
	q := queueAt(server.URL)
	awaitMetrics(t, server, metrics{"workflows_created_total": 0, "workflows_completed_total": 0, "workflows_failed_total": 0})

	for range 2 { // A repeat is not counted.
		q.Tenant.Keyed("k").CreateWorkflow(wire.Define(q.Step("a"), wire.Nest("child", wire.Define(q.Step("b")), wire.After("a")))).OK(t)
	}
	q.CompleteStep(t, "a", nil)
	q.CompleteStep(t, "b", nil)
	q.Tenant.CancelWorkflow(q.Launch(t, wire.Gate("never")).ID).OK(t)
	for _, policy := range []wire.Policy{"halt", "skip"} {
		q.Launch(t, q.Step("a", wire.OnFailure(policy)))
		q.FailStep(t, "a")
	}

	awaitMetrics(t, server, metrics{
		"workflows_created_total":   5,
		"workflows_completed_total": 2,
		"workflows_failed_total":    2,
		"jobs_created_total":        4,
	})
}

func TestGaugesCoverEveryTenantAndProcess(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	server := start(t, databaseURL)
	acme := queueAt(start(t, databaseURL).URL)
	globex := acme
	globex.Tenant = acme.Tenant.As(harness.GlobexToken)
	gauge := func(name string) string { return "queue_" + name + `{queue="work"}` }

	acme.Start(t)
	acme.Fill(t, 2)
	globex.Enqueue(t, wire.RunIn(-time.Hour))
	globex.Fill(t, 4, wire.RunIn(time.Hour))
	acme.Tenant.Pause(acme.Name).OK(t)
	awaitMetrics(t, server, metrics{gauge("running_jobs"): 1, gauge("pending_jobs"): 3, gauge("scheduled_jobs"): 4})
	now := scrape(t, server)
	require.InDelta(t, 3600, now[gauge("oldest_pending_age_seconds")], 600)
	require.Zero(t, now[gauge("paused")], "one tenant has not paused")
	require.Zero(t, now["jobs_created_total"], "counters are per process")

	globex.Tenant.Pause(globex.Name).OK(t)
	globex.Tenant.CancelMany(M{}).OK(t)
	awaitMetrics(t, server, metrics{gauge("paused"): 1, gauge("pending_jobs"): 2, gauge("scheduled_jobs"): 0})
}
