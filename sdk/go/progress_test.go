package queueflow_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func (f *fixture) progress(id string) string {
	f.t.Helper()
	progress, err := f.Jobs.Progress(f.ctx, id)
	f.ok(err)
	return string(progress)
}

// logs returns the lines of each attempt.
func (f *fixture) logs(id string) (logs [][]string) {
	f.t.Helper()
	attempts, err := f.Jobs.Attempts(f.ctx, id)
	f.ok(err)
	for _, attempt := range attempts {
		logs = append(logs, attempt.Logs)
	}
	return logs
}

func TestLastNotesSurviveEveryEnding(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Duration(0))})
	var runs atomic.Int32
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, _ numbered) (any, error) {
		run := runs.Add(1)
		queueflow.Logf(ctx, "run %d", run)
		switch run {
		case 1:
			return nil, errors.New("no luck")
		case 2:
			panic("no luck")
		case 3:
			return nil, queueflow.Snooze(0)
		default:
			return nil, queueflow.Progress(ctx, "done")
		}
	})
	f.await(id, queueflow.StatusCompleted, 3)
	wantEqual(t, "logs", slices.Concat(f.logs(id)...), []string{"run 1", "run 2", "run 3", "run 4"})
	wantEqual(t, "progress", f.progress(id), `"done"`)
}

func TestOutcomeDoesNotOvertakeNotes(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 2)
	sent, delivered := make(chan struct{}), make(chan struct{})
	holdUp := sync.OnceFunc(func() { close(sent) })
	client := f.through(func(c *proxiedCall) {
		if c.carries(queueflow.ActionHeartbeat) && !c.carries(queueflow.ActionComplete) {
			holdUp()
			select {
			case <-delivered:
			case <-f.ctx.Done():
			}
		}
		c.forward()
	})
	f.work(client, queueflow.WorkerOptions{LeaseTerm: time.Hour}, func(ctx context.Context, job *queueflow.Job, _ numbered) (any, error) {
		if job.ID == ids[0] {
			queueflow.Logf(ctx, "first")
			<-sent
			queueflow.Logf(ctx, "last")
		}
		return nil, nil
	})

	f.await(ids[1], queueflow.StatusCompleted, 1)
	wantEqual(t, "status while its notes are held up", f.get(ids[0]).Status, queueflow.StatusRunning)
	close(delivered)
	f.await(ids[0], queueflow.StatusCompleted, 1)
	wantEqual(t, "logs", f.logs(ids[0]), [][]string{{"first", "last"}})
}

func TestNotesOfAFullExchangeAreSplit(t *testing.T) {
	f := setup(t)
	ids := f.enqueueMany("work", 1000)
	client := f.through(func(c *proxiedCall) {
		if len(c.Reports) > 1000 {
			t.Errorf("an exchange of %d reports", len(c.Reports))
		}
		c.forward()
	})
	f.work(client, queueflow.WorkerOptions{Concurrency: 8, Prefetch: 2000}, func(ctx context.Context, _ *queueflow.Job, n numbered) (any, error) {
		return nil, queueflow.Progress(ctx, n.N)
	})
	f.eventually("all are done", func() bool { return f.count(queueflow.StatusCompleted) == len(ids) })
	for n, id := range ids {
		wantEqual(t, "progress", f.progress(id), strconv.Itoa(n))
	}
}

func TestLargestNotesAndResultBothArrive(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, _ numbered) (any, error) {
		for range 1000 {
			queueflow.Logf(ctx, "%s", strings.Repeat(`"`, 5000))
		}
		return padded(1<<20 - 100), nil
	})
	f.await(id, queueflow.StatusCompleted, 1)
	wantEqual(t, "lines", len(f.logs(id)[0]), 1000)
}

func TestHandlerCallsOutsideAHandler(t *testing.T) {
	t.Parallel()
	queueflow.Logf(t.Context(), "unheard")
	wantEqual(t, "progress", queueflow.Progress(t.Context(), 1), nil)
	wantError(t, queueflow.Progress(t.Context(), padded(16<<10)), queueflow.ErrInvalid, "16 KiB")
	wantError(t, queueflow.FollowUp(t.Context(), queueflow.JobSpec{Task: "next"}), queueflow.ErrInvalid, "handler")
}

func TestFollowUpsComeOnlyWithTheCompletion(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Duration(0))})
	overLimit := make(chan error, 2)
	client := f.through(loseFirstAnswer(func(c *proxiedCall) bool { return c.carries(queueflow.ActionComplete) }))
	worker := f.work(client, queueflow.WorkerOptions{}, func(ctx context.Context, job *queueflow.Job, _ numbered) (any, error) {
		next := queueflow.JobSpec{Task: "next", Queue: "later", Key: strconv.Itoa(job.DeliveryCount)}
		for range 100 {
			if err := queueflow.FollowUp(ctx, next); err != nil {
				return nil, queueflow.Permanent(err)
			}
		}
		overLimit <- queueflow.FollowUp(ctx, next)
		if job.DeliveryCount == 1 {
			return nil, errors.New("no luck")
		}
		return nil, nil
	})
	f.await(id, queueflow.StatusCompleted, 2)
	f.ok(worker.stop())
	wantError(t, receive(f, overLimit), queueflow.ErrInvalid, "100")
	created := collect(f, f.Jobs.List(f.ctx, queueflow.JobFilter{Queue: "later"}, queueflow.OldestFirst))
	wantEqual(t, "follow-ups", len(created), 100)
	for _, job := range created {
		wantEqual(t, "the attempt that made it", job.Extras().Key, "2")
	}
}

func TestRefusedFollowUpFailsTheJob(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	f.work(f.Client, queueflow.WorkerOptions{}, func(ctx context.Context, _ *queueflow.Job, _ numbered) (any, error) {
		return nil, queueflow.FollowUp(ctx, queueflow.JobSpec{})
	})
	wantMention(t, f.await(id, queueflow.StatusFailed, 1).Error, "enqueue[0]", "task_name")
}

func TestRetryAfterReplacesTheBackoff(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", RetryDelay: new(time.Hour)})
	f.work(f.Client, queueflow.WorkerOptions{}, func(_ context.Context, job *queueflow.Job, _ numbered) (any, error) {
		if job.DeliveryCount == 1 {
			return nil, fmt.Errorf("calling out: %w", queueflow.RetryAfter(errors.New("throttled"), 0))
		}
		return nil, queueflow.RetryAfter(nil, time.Hour)
	})
	wantEqual(t, "retries", f.await(id, queueflow.StatusCompleted, 2).RetryCount, 1)
}
