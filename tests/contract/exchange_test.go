package contract

import (
	"crypto/rand"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestExchangeReportsAndClaimsInOneCall(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := q.Fill(t, 7)
	held := q.Take(t, 4)

	reply := q.Worker.Exchange(q.Name, M{"max_jobs": 2, "reports": []M{
		held[3].Report("heartbeat", M{"extend_secs": 600}),
		held[0].Report("complete", M{"result": M{"ok": true}}),
		held[2].Report("fail", M{"error": "dead", "retryable": false}),
		held[1].Report("fail", M{"error": "boom"}),
	}}).OK(t)

	require.Equal(t, []wire.Receipt{
		{JobID: ids[3], Code: http.StatusOK, Status: wire.Running},
		{JobID: ids[0], Code: http.StatusNoContent},
		{JobID: ids[2], Code: http.StatusNoContent},
		{JobID: ids[1], Code: http.StatusNoContent},
	}, reply.Reports)
	require.Equal(t, ids[4:6], reply.Jobs.IDs())
	require.Equal(t,
		[]wire.Status{wire.Completed, wire.Retrying, wire.Failed, wire.Running, wire.Running, wire.Running, wire.Pending},
		wire.Map(ids, func(id string) wire.Status { return q.Get(t, id).Status }),
	)
	require.Equal(t, wire.Object(`{"ok":true}`), q.Get(t, ids[0]).Result)
	require.Equal(t, "boom", q.Get(t, ids[1]).ErrorMessage)
	require.Equal(t, "dead", onlyDeadLetter(t, q).ErrorMessage)
}

func TestExchangeClaimsNothingUnlessAsked(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	require.Equal(t, wire.Exchanged{Reports: []wire.Receipt{}, Jobs: wire.Leases{}}, q.Worker.Exchange(q.Name, M{}).OK(t))
	require.Equal(t, wire.Pending, q.Get(t, id).Status)
}

func TestBadReportFailsAlone(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fields  M
		code    int
		mention string
	}{
		"unknown action":       {M{"action": "finish"}, http.StatusBadRequest, "action"},
		"no action":            {M{"action": nil}, http.StatusBadRequest, "action"},
		"no token":             {M{"lease_token": nil}, http.StatusBadRequest, "lease_token"},
		"no error":             {M{"action": "fail"}, http.StatusBadRequest, "error"},
		"no extension":         {M{"action": "heartbeat"}, http.StatusBadRequest, "extend_secs"},
		"wrong type":           {M{"action": "fail", "error": "boom", "retryable": "no"}, http.StatusBadRequest, "retryable"},
		"result not an object": {M{"result": []int{1}}, http.StatusBadRequest, "result"},
		"result too large":     {M{"result": objectOfSize(mebibyte + 1)}, http.StatusBadRequest, "result"},
		"unknown job":          {M{"job_id": unknownID}, http.StatusNotFound, "job not found"},
		"malformed job id":     {M{"job_id": "nope"}, http.StatusNotFound, "job not found"},
		"stale token":          {M{"lease_token": unknownID}, http.StatusConflict, "conflict"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			q.Fill(t, 3)
			held := q.Take(t, 3)
			bad := held[1].Report("complete", test.fields)

			reply := q.Report(t, held[0].Report("complete"), bad, held[2].Report("complete"))
			require.Equal(t, []int{http.StatusNoContent, test.code, http.StatusNoContent}, reply.Codes())
			require.Equal(t, bad["job_id"], reply.Reports[1].JobID)
			require.Contains(t, reply.Reports[1].Error, test.mention)
			require.Equal(t, held[1].Job, q.Get(t, held[1].Job.ID))
			require.Equal(t, 2, q.Tenant.Stats().OK(t).JobsCompleted)
		})
	}
}

func TestTwoReportsOnOneJobHaveOneEffect(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := q.Start(t)

	reply := q.Report(t, lease.Report("complete"), lease.Report("complete"), lease.Report("fail", M{"error": "boom"}))
	require.Equal(t, []int{http.StatusNoContent, http.StatusNoContent, http.StatusConflict}, reply.Codes())
	require.Equal(t, wire.Stats{JobsCreated: 1, JobsCompleted: 1}, q.Tenant.Stats().OK(t))
}

func TestExchangeWithReportsNeverWaits(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	request := M{"reports": []M{q.Start(t).Report("complete")}, "max_jobs": 1, "wait_secs": wire.LongestWait}
	require.Empty(t, q.Worker.Exchange(q.Name, request).OK(t).Jobs)
}

// beginExchange starts the longest possible wait for maxJobs under a claim id.
func beginExchange(q wire.Queue, maxJobs int, claimID string) wire.Call[wire.Exchanged] {
	return wire.Begin(q.Worker, func(worker wire.Client) wire.Reply[wire.Exchanged] {
		return worker.Exchange(q.Name, M{"max_jobs": maxJobs, "wait_secs": wire.LongestWait, "claim_id": claimID})
	})
}

func TestExchangeWithoutReportsWaitsForAJob(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	poll := beginExchange(q, 5, rand.Text())
	id := q.Enqueue(t)
	require.Equal(t, []string{id}, poll.Reply().OK(t).Jobs.IDs())
}

func TestExchangeCanWaitForWorkWithoutClaimingIt(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	poll := beginExchange(q, 0, rand.Text())
	id := q.Enqueue(t, wire.RunIn(time.Second))

	require.Empty(t, poll.Reply().OK(t).Jobs)
	require.Equal(t, []string{id}, q.Take(t, 1).IDs(), "the wait ends when the job is claimable")
}

func TestReleaseUndoesTheDelivery(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t, Config{"max_retries": 0})
	for range 3 {
		require.Equal(t, []int{http.StatusNoContent}, q.Report(t, q.Claim(t).Report("release")).Codes())
		job := q.Get(t, id)
		require.Equal(t, wire.Pending, job.Status)
		require.Zero(t, job.DeliveryCount)
	}
	require.Equal(t, 1, q.Claim(t).Job.DeliveryCount)
}

func TestReleaseKeepsEarlierAttempts(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	before := jobIn(t, q, wire.Retrying, wire.RetryAtOnce).Job
	q.Report(t, q.Claim(t).Report("release"))

	job := q.Get(t, before.ID)
	before.ScheduledAt, before.NextRetryAt = job.ScheduledAt, job.NextRetryAt
	require.Equal(t, before, job)
}

func TestReleaseWithADelayHoldsTheJobBack(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	lease := q.Start(t)
	q.Report(t, lease.Report("release", M{"delay_secs": 600}))

	released := q.Tenant.Attempts(lease.Job.ID).OK(t).Attempts[0].EndedAt
	require.InDelta(t, 600, q.Get(t, lease.Job.ID).ScheduledAt.Sub(released).Seconds(), clockSlack)
	require.Empty(t, q.Take(t, 1))
}
