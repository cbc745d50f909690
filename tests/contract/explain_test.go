package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func requireReason(t *testing.T, q wire.Queue, id string, reason wire.Reason) wire.Explanation {
	t.Helper()
	explanation := q.Tenant.Explain(id).OK(t)
	require.Equal(t, reason, explanation.Reason, explanation.Detail)
	require.NotEmpty(t, explanation.Detail)
	return explanation
}

func TestExplainFollowsTheJobsOwnState(t *testing.T) {
	t.Parallel()
	reasons := map[wire.Status]wire.Reason{
		wire.Pending: "scheduled", wire.Retrying: "backoff", wire.Running: "running",
		wire.Completed: "finished", wire.Failed: "finished", wire.Cancelled: "finished",
	}
	inEach(t, allStatuses, func(t *testing.T, q wire.Queue, lease wire.Lease) {
		job := lease.Job
		until := map[wire.Status]time.Time{wire.Pending: job.ScheduledAt, wire.Retrying: job.NextRetryAt}
		require.Equal(t, until[job.Status], requireReason(t, q, job.ID, reasons[job.Status]).Until)
	})
	newTenant(t).Explain(unknownID).Refused(t, http.StatusNotFound)
}

func TestExplainCallsASnoozeScheduledEvenAfterAFailure(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, wire.RetryAtOnce)
	q.Worker.Fail(q.Claim(t), "boom").OK(t)
	q.Report(t, q.Claim(t).Report("release", M{"delay_secs": 3600}))
	require.Equal(t, q.Get(t, id).ScheduledAt, requireReason(t, q, id, "scheduled").Until)
}

func TestExplainTellsNoWorkerFromAWaitForOnesTurn(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := q.Fill(t, 2)
	requireReason(t, q, ids[1], "no_worker")
	q.Claim(t)
	requireReason(t, q, ids[1], "waiting_turn")
}

func TestExplainNamesAPauseAndItsEnd(t *testing.T) {
	t.Parallel()
	for name, pause := range pauses {
		q, until := newQueue(t), fromNow(time.Hour)
		id := q.Enqueue(t, wire.Key("a"))
		pause(t, q, until)
		require.Equal(t, until, requireReason(t, q, id, "paused").Until, name)
	}
}

func TestExplainNamesAFullLimitOnlyWhileItIsFull(t *testing.T) {
	t.Parallel()
	for name, reason := range map[string]wire.Reason{"concurrency": "concurrency", "key_concurrency": "key_busy", "fifo": "key_busy"} {
		t.Run(name, func(t *testing.T) {
			q := queueWith(t, oneAtATime[name])
			ids := q.Fill(t, 2, wire.Key("a"))
			running := takeOnly(t, q, ids[0])
			require.Zero(t, requireReason(t, q, ids[1], reason).Until)

			q.Worker.Complete(running, nil).OK(t)
			requireReason(t, q, ids[1], "waiting_turn")
		})
	}
}

func TestExplainSaysWhenARateAdmitsTheNextJob(t *testing.T) {
	t.Parallel()
	underEach(t, rated(2, time.Hour), func(t *testing.T, q wire.Queue) {
		ids := q.Fill(t, 3, wire.Key("a"))
		first := q.Claim(t).Job
		requireReason(t, q, ids[2], "waiting_turn")
		q.Claim(t)
		require.WithinDuration(t, first.StartedAt.Add(time.Hour), requireReason(t, q, ids[2], "rate_limit").Until, time.Second)
	})
}

func TestExplainBlamesAKeyOnlyForItsOwnJobs(t *testing.T) {
	t.Parallel()
	for _, status := range []wire.Status{wire.Pending, wire.Retrying, wire.Failed} {
		t.Run(string(status), func(t *testing.T) {
			q := queueWith(t, M{"fifo": "hold"})
			q.Start(t)
			jobIn(t, q, status, wire.Key("a"))
			requireReason(t, q, q.Enqueue(t, wire.Key("a")), "key_busy")
			requireReason(t, q, q.Enqueue(t, wire.Key("b")), "waiting_turn")
			requireReason(t, q, q.Enqueue(t), "waiting_turn")
		})
	}
}

func TestExplainAllowsForALoweredRate(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"rate", "key_rate"} {
		t.Run(setting, func(t *testing.T) {
			q := queueWith(t, M{setting: wire.Rate(2, time.Hour)})
			q.Start(t, wire.Key("a"))
			last := q.Start(t, wire.Key("a")).Job
			q.Set(t, M{setting: wire.Rate(1, time.Hour)})

			// Both starts must leave the span before there is room for another.
			until := requireReason(t, q, q.Enqueue(t, wire.Key("a")), "rate_limit").Until
			require.GreaterOrEqual(t, until, last.StartedAt.Add(time.Hour))
		})
	}
}
