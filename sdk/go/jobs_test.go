package queueflow_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestListPagesAndFilters(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 230)
	last := f.get(f.enqueue(queueflow.JobSpec{Task: "other", Queue: "elsewhere"}))
	listed := func(filter queueflow.JobFilter, order queueflow.Order) (ids []string) {
		for _, job := range collect(f, f.Jobs.List(f.ctx, filter, order)) {
			ids = append(ids, job.ID)
		}
		return ids
	}

	wantEqual(t, "oldest first", listed(queueflow.JobFilter{Task: "work"}, queueflow.OldestFirst), ids)
	slices.Reverse(ids)
	wantEqual(t, "newest first", listed(queueflow.JobFilter{CreatedBefore: last.CreatedAt}, queueflow.NewestFirst), ids)
	since := last.CreatedAt.In(time.FixedZone("east", 2*60*60))
	wantEqual(t, "since", listed(queueflow.JobFilter{CreatedAfter: since}, queueflow.NewestFirst), []string{last.ID})
	wantEqual(t, "by queue", listed(queueflow.JobFilter{Queue: "elsewhere"}, queueflow.NewestFirst), []string{last.ID})

	var requests atomic.Int32
	counted := f.through(func(c *proxiedCall) {
		requests.Add(1)
		c.forward()
	})
	for _, err := range counted.Jobs.List(f.ctx, queueflow.JobFilter{}, queueflow.NewestFirst) {
		f.ok(err)
		break
	}
	wantEqual(t, "pages fetched for one job", requests.Load(), 1)

	var errs []error
	for _, err := range f.connect(queueflow.Options{Token: "unknown"}).Jobs.List(f.ctx, queueflow.JobFilter{}, queueflow.NewestFirst) {
		errs = append(errs, err)
	}
	wantEqual(t, "errors yielded", len(errs), 1)
	wantError(t, errs[0], queueflow.ErrUnauthorized)
}

func TestCancelMany(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 3)
	spared := f.enqueue(queueflow.JobSpec{Task: "other"})

	for _, want := range []int{2, 1, 0} {
		n, err := f.Jobs.CancelMany(f.ctx, queueflow.JobFilter{Task: "work", Status: queueflow.StatusPending}, 2)
		f.ok(err)
		wantEqual(t, "cancelled", n, want)
	}
	f.await(ids[2], queueflow.StatusCancelled, 0)
	_, err := f.Jobs.CancelMany(f.ctx, queueflow.JobFilter{}, 0)
	wantError(t, err, queueflow.ErrInvalid, "limit")
	f.wantUnspent(spared)
}

func TestWaitOutlastsThePoll(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})

	ctx, cancel := context.WithTimeout(f.ctx, 20*time.Millisecond)
	defer cancel()
	_, err := f.Jobs.Wait(ctx, id)
	wantError(t, err, context.DeadlineExceeded)
	_, err = f.Jobs.Wait(f.ctx, "missing")
	wantError(t, err, queueflow.ErrNotFound)

	var polls atomic.Int32
	hurried := f.through(func(c *proxiedCall) {
		if polls.Add(1) == 3 {
			_ = f.Jobs.Cancel(f.ctx, id)
		}
		c.r.URL.RawQuery = "wait_secs=0"
		c.forward()
	})
	job, err := hurried.Jobs.Wait(f.ctx, id)
	f.ok(err)
	wantEqual(t, "status", job.Status, queueflow.StatusCancelled)
}

func TestWatchSurvivesABrokenStream(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", Payload: padded(200 << 10)})
	var streams atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if streams.Add(1) > 2 {
			c.forward()
			return
		}
		// Twice, a stream that says the job is pending and breaks off in mid-frame.
		fmt.Fprintf(c.w, ":\n\nevent: other\ndata: ?\n\nevent: status\ndata: {\"id\":%q,\"status\":\"pending\"}\n\nevent: status\ndata: {", id)
	})

	var (
		seen  []queueflow.Status
		lease *queueflow.Lease
	)
	for job, err := range client.Jobs.Watch(f.ctx, id) {
		f.ok(err)
		seen = append(seen, job.Status)
		switch job.Status {
		case queueflow.StatusPending:
			lease = f.acquire(queue, time.Minute)
		case queueflow.StatusRunning:
			f.ok(f.Leases.Complete(f.ctx, lease, nil))
		}
	}
	wantEqual(t, "statuses", seen, []queueflow.Status{"pending", "running", "completed"})
}

func TestWatchEndsWithAnError(t *testing.T) {
	f := setup(t)
	for id, want := range map[string]error{
		"missing": queueflow.ErrNotFound,
		f.enqueue(queueflow.JobSpec{Task: "work"}): context.Canceled,
	} {
		watching, stop := context.WithCancel(f.ctx)
		var last error
		for _, last = range f.Jobs.Watch(watching, id) {
			stop()
		}
		stop()
		wantError(t, last, want)
	}
}

func TestDeadLetters(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 3)
	for range ids {
		f.ok(f.Leases.Fail(f.ctx, f.acquire(queue, time.Minute), queueflow.Permanent(errors.New("broken"))))
	}
	letter, err := f.DeadLetters.Get(f.ctx, f.deadLetters()[0].ID)
	f.ok(err)
	wantEqual(t, "dead letter", strings.Join([]string{letter.JobID, letter.Queue, letter.Task, string(letter.Reason), letter.Error}, " "),
		ids[0]+" default work non_retryable broken")

	copyID, err := f.DeadLetters.Replay(f.ctx, letter.ID)
	f.ok(err)
	f.wantUnspent(copyID)
	_, err = f.DeadLetters.Replay(f.ctx, letter.ID)
	wantError(t, err, queueflow.ErrConflict)

	unreplayed := queueflow.DeadLetterFilter{Task: "work", Replayed: new(false)}
	n, err := f.DeadLetters.Count(f.ctx, unreplayed)
	f.ok(err)
	wantEqual(t, "unreplayed", n, 2)
	replays, err := f.DeadLetters.ReplayMany(f.ctx, unreplayed, 10)
	f.ok(err)
	var want []queueflow.Replay
	for _, letter := range f.deadLetters()[1:] {
		want = append(want, queueflow.Replay{DeadLetterID: letter.ID, JobID: letter.ReplayJobID})
	}
	wantEqual(t, "replays", replays, want)
}
