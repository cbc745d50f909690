package queueflow_test

import (
	"errors"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestPlainLeaseCalls(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Duration(0))})

	first := f.acquire(queue, time.Minute)
	status, err := f.Leases.Heartbeat(f.ctx, first, time.Minute)
	f.ok(err)
	wantEqual(t, "status", status, queueflow.StatusRunning)
	f.ok(f.through(loseFirstAnswer(anyCall)).Leases.Fail(f.ctx, first, errors.New("try again")))

	second := f.acquire(queue, time.Minute)
	_, err = f.Leases.Heartbeat(f.ctx, first, time.Minute)
	wantError(t, err, queueflow.ErrConflict)
	wantError(t, f.Leases.Complete(f.ctx, first, nil), queueflow.ErrConflict)
	wantError(t, f.Leases.Complete(f.ctx, second, func() {}), queueflow.ErrInvalid)
	f.ok(f.through(loseFirstAnswer(anyCall)).Leases.Complete(f.ctx, second, numbered{7}))

	wantEqual(t, "result", string(f.await(id, queueflow.StatusCompleted, 2).Result), `{"n":7}`)
	wantEqual(t, "attempts", f.outcomes(id), []queueflow.Outcome{queueflow.OutcomeFailed, queueflow.OutcomeCompleted})
}

func TestExchange(t *testing.T) {
	f := setup(t)
	f.enqueueMany("work", 4)
	claim := queueflow.Exchange{MaxJobs: 3, ClaimID: "first"}
	_, err := f.through(loseFirstAnswer(anyCall)).Leases.Exchange(f.ctx, queue, claim)
	wantError(t, err, queueflow.ErrUnavailable)

	claim.Resend = true
	reply, err := f.Leases.Exchange(f.ctx, queue, claim)
	f.ok(err)
	if len(reply.Leases) != 3 {
		t.Fatalf("the resend returned %d leases, want 3", len(reply.Leases))
	}

	held := reply.Leases
	completed, err := held[0].Completed(nil)
	f.ok(err)
	stale := queueflow.Lease{Job: held[1].Job, Token: held[0].Token}
	reply, err = f.Leases.Exchange(f.ctx, queue, queueflow.Exchange{
		Reports: []queueflow.Report{completed, stale.Released(0), held[1].Extended(time.Minute), held[2].Released(time.Hour)},
		MaxJobs: 3, ClaimID: "second",
	})
	f.ok(err)
	f.ok(errors.Join(reply.Receipts[0].Err(), reply.Receipts[2].Err(), reply.Receipts[3].Err()))
	wantError(t, reply.Receipts[1].Err(), queueflow.ErrConflict)
	wantEqual(t, "status after the heartbeat", reply.Receipts[2].Status, queueflow.StatusRunning)
	wantEqual(t, "new leases", len(reply.Leases), 1)
	f.wantUnspent(held[2].Job.ID)
}

// The general decoder would hide a change in the server's style, at the price of speed.
func TestServerRepliesSuitTheScanner(t *testing.T) {
	f := setup(t)
	f.enqueueMany("work", 3)
	client := f.through(func(c *proxiedCall) {
		reply := c.fetch().Body.Bytes()
		if !queueflow.Scannable(reply) {
			t.Errorf("the scanner gave up on %s", reply)
		}
		_, _ = c.w.Write(reply)
	})
	reply, err := client.Leases.Exchange(f.ctx, queue, queueflow.Exchange{
		Reports: []queueflow.Report{f.acquire(queue, time.Minute).Extended(time.Minute)}, MaxJobs: 2,
	})
	f.ok(err)
	wantEqual(t, "leases", len(reply.Leases), 2)
	for _, lease := range reply.Leases {
		wantEqual(t, "the job as leased and as read", &lease.Job, f.get(lease.Job.ID))
	}
}
