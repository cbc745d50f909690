package contract

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// clockSlack allows for the database reading its clock twice in a transaction.
const clockSlack = 0.25

// retryDelay returns the seconds from the end of a job's last attempt to its
// next one. Both times are the database's, so no test has to sit a delay out.
func retryDelay(t *testing.T, q wire.Queue, id string) float64 {
	t.Helper()
	job, attempts := q.Get(t, id), q.Tenant.Attempts(id).OK(t).Attempts
	require.Equal(t, wire.Retrying, job.Status)
	require.Equal(t, job.ScheduledAt, job.NextRetryAt)
	return job.NextRetryAt.Sub(attempts[len(attempts)-1].EndedAt).Seconds()
}

func TestFailureSchedulesARetry(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := q.Start(t)
	q.Worker.Fail(lease, "boom").OK(t)

	job, want := q.Get(t, lease.Job.ID), lease.Job
	want.Status, want.RetryCount, want.ErrorMessage = wire.Retrying, 1, "boom"
	want.ScheduledAt, want.NextRetryAt = job.NextRetryAt, job.NextRetryAt
	require.Equal(t, want, job)
	require.InDelta(t, 60, retryDelay(t, q, job.ID), 6+clockSlack)
	require.Empty(t, q.Take(t, 1))
}

func TestSuccessAfterARetryClearsTheError(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	first := jobIn(t, q, wire.Retrying, wire.RetryAtOnce)
	second := q.Claim(t)
	require.NotEqual(t, first.Token, second.Token)
	require.Equal(t, q.Get(t, first.Job.ID), second.Job)
	q.Worker.Complete(second, nil).OK(t)

	job := q.Get(t, first.Job.ID)
	require.Equal(t, 2, job.DeliveryCount)
	require.Equal(t, 1, job.RetryCount)
	require.Equal(t, first.Job.StartedAt, job.StartedAt, "started_at is the first claim's")
	require.Empty(t, job.ErrorMessage)
	require.Zero(t, job.NextRetryAt)
}

func TestJobGetsOneAttemptMoreThanItHasRetries(t *testing.T) {
	t.Parallel()
	for _, retries := range []int{0, 2} {
		q := newQueue(t)
		id := q.Enqueue(t, wire.RetryAtOnce, Config{"max_retries": retries})
		for attempt := range retries + 1 {
			q.Worker.Fail(q.Claim(t), strconv.Itoa(attempt)).OK(t)
		}

		job := q.Get(t, id)
		require.Equal(t, wire.Failed, job.Status)
		require.Equal(t, retries+1, job.DeliveryCount)
		require.Equal(t, retries, job.RetryCount)
		require.Equal(t, strconv.Itoa(retries), job.ErrorMessage)
		require.NotZero(t, job.CompletedAt)
		require.Empty(t, q.Take(t, 1))
	}
}

func TestBackoffGrowsByItsStrategyUpToTheCap(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		backoff    string
		delay, cap int
		want       []float64
	}{
		{"fixed", 1, 60, []float64{1, 1, 1}},
		{"linear", 1, 60, []float64{1, 2, 3}},
		{"exponential", 1, 60, []float64{1, 2, 4}},
		{"fixed", 90, 60, []float64{60}},
		{"linear", 1, 1, []float64{1, 1}},
		{"exponential", 1, 3, []float64{1, 2, 3}},
	} {
		t.Run(fmt.Sprintf("%s from %d to %d", test.backoff, test.delay, test.cap), func(t *testing.T) {
			t.Parallel()
			q := newQueue(t)
			id := q.Enqueue(t, Config{
				"retry_backoff": test.backoff, "retry_delay_secs": test.delay,
				"retry_max_delay_secs": test.cap, "jitter_factor": 0,
			})
			for n, want := range test.want {
				q.Worker.Fail(q.Claim(t), "boom").OK(t)
				require.InDelta(t, want, retryDelay(t, q, id), clockSlack, "retry %d", n)
			}
		})
	}
}

func TestJitterSpreadsRetriesAndStaysUnderTheCap(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		delay     int
		low, high float64
	}{
		"below the cap":  {delay: 100, low: 50, high: 150},
		"beyond the cap": {delay: 5000, low: 500, high: 1000},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			ids := q.Fill(t, 60, Config{"retry_delay_secs": test.delay, "retry_max_delay_secs": 1000, "jitter_factor": 0.5})
			q.Report(t, q.Take(t, len(ids)).Reports("fail", M{"error": "boom"})...)

			delays := wire.Map(ids, func(id string) float64 { return retryDelay(t, q, id) })
			require.GreaterOrEqual(t, slices.Min(delays), test.low-clockSlack)
			require.LessOrEqual(t, slices.Max(delays), test.high+clockSlack)
			require.Greater(t, slices.Max(delays)-slices.Min(delays), (test.high-test.low)/2)
			require.True(t, slices.ContainsFunc(delays, func(delay float64) bool {
				return math.Abs(delay-math.Round(delay)) > 0.1
			}), "delays are rounded to seconds: %v", delays)
		})
	}
}
