package queueflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestEnqueueSettings(t *testing.T) {
	f := setup(t)
	wantEqual(t, "defaults", f.get(f.enqueue(queueflow.JobSpec{Task: "work"})).Config, queueflow.JobConfig{
		MaxRetries: 3, RetryDelaySecs: 60, RetryMaxDelaySecs: 3600, Backoff: queueflow.BackoffExponential, Jitter: 0.1, TimeoutSecs: 300,
	})

	const payload = `{"big":123456789012345678901234567890,"text":"\u0000<日本>"}`
	runAt := time.Date(2100, 1, 2, 3, 4, 5, 0, time.UTC)
	job := f.get(f.enqueue(queueflow.JobSpec{
		Task: "work", Payload: json.RawMessage(payload), Metadata: map[string]any{"user": 7},
		Queue: "mail", Priority: -2, RunAt: runAt, IdempotencyKey: "once",
		MaxRetries: new(0), RetryDelay: new(time.Duration(0)), RetryMaxDelay: new(time.Millisecond),
		Backoff: queueflow.BackoffLinear, Jitter: new(0.0), Timeout: 1500 * time.Millisecond,
	}))
	wantEqual(t, "zeros kept, durations rounded up", job.Config, queueflow.JobConfig{
		RetryMaxDelaySecs: 1, Backoff: queueflow.BackoffLinear, TimeoutSecs: 2, Priority: -2,
	})
	wantEqual(t, "payload", string(job.Payload), payload)
	wantEqual(t, "metadata", string(job.Metadata), `{"user":7}`)
	wantEqual(t, "queue and key", job.Queue+" "+job.IdempotencyKey, "mail once")
	wantEqual(t, "scheduled at", job.ScheduledAt, runAt)
}

func TestEnqueueRefusesBadJobs(t *testing.T) {
	f := setup(t)
	for phrase, spec := range map[string]queueflow.JobSpec{
		"task_name":        {},
		"JSON object":      {Task: "work", Payload: []int{1}},
		"encoding the job": {Task: "work", Payload: make(chan int)},
		"too large":        {Task: "work", Payload: padded(2 << 20)},
		"UTF-8":            {Task: "work", IdempotencyKey: "\xff"},
		"retry_delay_secs": {Task: "work", RetryDelay: new(-time.Millisecond)},
	} {
		_, err := f.Jobs.Enqueue(f.ctx, spec)
		wantError(t, err, queueflow.ErrInvalid, phrase)
		_, err = f.Jobs.EnqueueBatch(f.ctx, []queueflow.JobSpec{{Task: "work"}, spec})
		wantError(t, err, queueflow.ErrInvalid, phrase, "jobs[1]")
	}
	wantEqual(t, "jobs stored", f.count(""), 0)
}

// enqueueAll makes one concurrent Enqueue call for each job.
func enqueueAll(ctx context.Context, client *queueflow.Client, jobs []queueflow.JobSpec) (ids []string, errs []error) {
	ids, errs = make([]string, len(jobs)), make([]error, len(jobs))
	var callers sync.WaitGroup
	for i, spec := range jobs {
		callers.Go(func() { ids[i], errs[i] = client.Jobs.Enqueue(ctx, spec) })
	}
	callers.Wait()
	return ids, errs
}

func TestConcurrentEnqueuesShareRequestsButNotFates(t *testing.T) {
	f := setup(t)
	var requests atomic.Int32
	client := f.through(func(c *proxiedCall) {
		requests.Add(1)
		c.forward()
	})
	jobs := specs("work", 200)
	for i := 0; i < len(jobs); i += 10 {
		jobs[i].Task = " "
	}

	ids, errs := enqueueAll(f.ctx, client, jobs)
	for i, err := range errs {
		if i%10 == 0 {
			wantError(t, err, queueflow.ErrInvalid, "task_name")
			continue
		}
		f.ok(err)
		var payload numbered
		f.ok(json.Unmarshal(f.get(ids[i]).Payload, &payload))
		wantEqual(t, "the job behind the caller's id", payload.N, i)
	}
	if n := int(requests.Load()); n > len(jobs)/2 {
		t.Errorf("%d calls took %d requests", len(jobs), n)
	}
}

func TestGroupsShrinkToWhatTheServerTakes(t *testing.T) {
	f := setup(t, "--max-batch=3")
	jobs := specs("work", 40)
	for i := range 4 {
		jobs[i].Payload = padded(900 << 10)
	}
	_, errs := enqueueAll(f.ctx, f.Client, jobs)
	f.ok(errors.Join(errs...))
	wantEqual(t, "jobs stored", f.count(""), len(jobs))
}

func TestCancelledEnqueueHarmsNoOther(t *testing.T) {
	f := setup(t)
	arrived, proceed := make(chan struct{}, 100), make(chan struct{})
	client := f.through(func(c *proxiedCall) {
		arrived <- struct{}{}
		select {
		case <-proceed:
			c.forward()
		case <-f.ctx.Done():
		}
	})

	// Two callers each start a request and leave; the requests carry on.
	for range 2 {
		ctx, leave := context.WithCancel(f.ctx)
		go func() {
			<-arrived
			leave()
		}()
		_, err := client.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "sent"})
		wantError(t, err, context.Canceled)
	}
	// A third gives up while it waits for a turn, and so is never sent.
	ctx, cancel := context.WithTimeout(f.ctx, 20*time.Millisecond)
	defer cancel()
	_, err := client.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "withdrawn"})
	wantError(t, err, context.DeadlineExceeded)

	close(proceed)
	_, errs := enqueueAll(f.ctx, client, specs("work", 10))
	f.ok(errors.Join(errs...))
	f.eventually("the abandoned requests have landed", func() bool { return f.count("") >= 12 })
	withdrawn, err := f.Jobs.Count(f.ctx, queueflow.JobFilter{Task: "withdrawn"})
	f.ok(err)
	wantEqual(t, "withdrawn jobs stored", withdrawn, 0)
}

func TestCreatesAreResentOnlyUnderAKey(t *testing.T) {
	f := setup(t)
	lossy := func() *queueflow.Jobs { return f.through(loseFirstAnswer(anyCall)).Jobs }

	_, err := lossy().Enqueue(f.ctx, queueflow.JobSpec{Task: "work"})
	wantError(t, err, queueflow.ErrUnavailable)
	_, err = lossy().EnqueueBatch(f.ctx, []queueflow.JobSpec{{Task: "work"}, {Task: "work", IdempotencyKey: "a"}})
	wantError(t, err, queueflow.ErrUnavailable)
	wantEqual(t, "jobs after two calls that were not resent", f.count(""), 3)

	id, err := lossy().Enqueue(f.ctx, queueflow.JobSpec{Task: "work", IdempotencyKey: "b"})
	f.ok(err)
	wantEqual(t, "key", f.get(id).IdempotencyKey, "b")
	_, err = lossy().EnqueueBatchOnce(f.ctx, "c", specs("work", 2))
	f.ok(err)
	_, err = lossy().EnqueueBatch(f.ctx, []queueflow.JobSpec{{Task: "work", IdempotencyKey: "d"}})
	f.ok(err)
	wantEqual(t, "jobs after three more that were", f.count(""), 7)
}

func TestLargeBatchesAreSplit(t *testing.T) {
	f := setup(t)
	jobs := specs("work", 1005)
	for i := 1001; i < 1004; i++ {
		jobs[i].Payload = padded(900 << 10)
	}
	var requests atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if requests.Add(1) == 2 {
			c.refuse(http.StatusInternalServerError)
			return
		}
		c.forward()
	})

	partial, err := client.Jobs.EnqueueBatchOnce(f.ctx, "import", jobs)
	if err == nil || len(partial) != 1000 {
		t.Fatalf("got %d ids and error %v, want the first part and an error", len(partial), err)
	}
	ids, err := client.Jobs.EnqueueBatchOnce(f.ctx, "import", jobs)
	f.ok(err)
	wantEqual(t, "the first part's ids", ids[:1000], partial)
	wantEqual(t, "the last job", string(f.get(ids[1004]).Payload), `{"n":1004}`)
	wantEqual(t, "jobs stored", f.count(""), len(jobs))

	_, err = f.Jobs.EnqueueBatchOnce(f.ctx, "import", specs("work", 2))
	wantError(t, err, queueflow.ErrConflict)
	_, err = f.Jobs.EnqueueBatchOnce(f.ctx, " ", jobs)
	wantError(t, err, queueflow.ErrInvalid)
}
