package contract

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

const timedOut = "job exceeded its timeout"

func TestJobNotStartedInTimeIsCancelled(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	deadline := fromNow(500 * time.Millisecond)
	for _, id := range []string{
		q.Enqueue(t, Config{"start_by": deadline}),
		q.Enqueue(t, Config{"start_by": deadline}, M{"run_at": deadline.Add(-100 * time.Millisecond)}),
	} {
		job := q.Await(t, id, wire.Cancelled)
		require.Contains(t, job.ErrorMessage, "start_by")
		require.GreaterOrEqual(t, job.CompletedAt, deadline)
		require.Zero(t, job.DeliveryCount)
	}
	require.Empty(t, q.Tenant.DeadLetters("").OK(t).DeadLetters)
}

func TestJobPastItsDeadlineIsNeverLeasedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	settings := map[string]M{"no limits": {}, "rate": {"rate": wire.Rate(1, time.Hour)}}
	maps.Copy(settings, oneAtATime)
	underEach(t, settings, func(t *testing.T, q wire.Queue) {
		late := q.Fill(t, 3, wire.Key("a"), Config{"start_by": fromNow(-time.Hour)})
		timely := q.Enqueue(t, wire.Key("a"), Config{"start_by": fromNow(time.Hour)})
		require.Equal(t, timely, q.Claim(t).Job.ID)
		q.Await(t, late[0], wire.Cancelled)
	})
}

func TestDeadlineIsMetByAnAttemptButNotByAHandBack(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 3, Config{"start_by": fromNow(3 * time.Second)})
	leases := q.Take(t, 3)
	require.Len(t, leases, 3)
	running, failed, snoozed := leases[0], leases[1], leases[2]
	q.Worker.Fail(failed, "boom", M{"retry_after_secs": 3}).OK(t)
	q.Report(t, snoozed.Report("release", M{"delay_secs": 3600}))

	q.Await(t, snoozed.Job.ID, wire.Cancelled)
	require.Equal(t, failed.Job.ID, q.Claim(t).Job.ID)
	q.Worker.Complete(running, nil).OK(t)
}

func TestStepThatMissesItsDeadlineEndsItsWorkflow(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	flow := q.Launch(t, q.Step("a", M{"config": M{"start_by": fromNow(-time.Hour)}}))
	wire.Eventually(t, "the workflow has ended", func() bool { return slices.Contains(retryableEndings, flow.Get(t).Status) })
	require.Zero(t, q.Get(t, flow.Step(t, "a").JobID).DeliveryCount)
}

func TestEnforcedTimeoutEndsEachAttemptLikeAnExpiry(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, wire.RetryAtOnce, Config{"timeout": 1, "enforce_timeout": true, "max_retries": 1})
	first := q.Claim(t)
	require.Equal(t, timedOut, q.Claim(t).Job.ErrorMessage)
	q.Worker.Heartbeat(first, 600).Refused(t, http.StatusConflict)

	job := q.Await(t, id, wire.Failed)
	require.Equal(t, 2, job.DeliveryCount)
	require.Zero(t, job.RetryCount)
	require.Equal(t, timedOut, onlyDeadLetter(t, q).ErrorMessage)
	history := q.Tenant.Attempts(id).OK(t)
	require.Equal(t, []wire.Outcome{"expired", "expired"}, history.Outcomes())
	for _, attempt := range history.Attempts {
		require.GreaterOrEqual(t, attempt.EndedAt.Sub(attempt.StartedAt), time.Second)
	}
}

func TestLeaseShorterThanTheTimeoutStillExpires(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, Config{"timeout": 600, "enforce_timeout": true})
	q.Claim(t, M{"lease_secs": 1})
	require.Equal(t, leaseExpired, q.Await(t, id, wire.Retrying).ErrorMessage)
}
