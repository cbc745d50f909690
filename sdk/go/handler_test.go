package queueflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func TestHandlerOutcomes(t *testing.T) {
	f := setup(t)
	returns := func(result any, err error) func() (any, error) {
		return func() (any, error) { return result, err }
	}
	tooDeep := json.RawMessage(strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200))
	cases := map[string]struct {
		do         func() (any, error)
		result     string // if the job completes
		message    string // if it fails
		deliveries int
	}{
		"nothing":        {do: returns(nil, nil), result: `{}`, deliveries: 1},
		"nil map":        {do: returns(map[string]int(nil), nil), result: `{}`, deliveries: 1},
		"object":         {do: returns(numbered{math.MaxInt32}, nil), result: `{"n":2147483647}`, deliveries: 1},
		"list":           {do: returns([]string{"\x00"}, nil), result: `{"value":["\u0000"]}`, deliveries: 1},
		"spaced object":  {do: returns(json.RawMessage(` {"a": 1}`), nil), result: `{"a":1}`, deliveries: 1},
		"error":          {do: returns(nil, errors.New("no luck")), message: "no luck", deliveries: 2},
		"empty error":    {do: returns(nil, errors.New("")), message: "no message", deliveries: 2},
		"typed nil":      {do: returns(nil, (*fs.PathError)(nil)), message: "nil", deliveries: 2},
		"huge error":     {do: returns(nil, errors.New("bad \xff"+strings.Repeat("é", 2<<20))), message: "bad \uFFFDé", deliveries: 2},
		"permanent":      {do: returns(nil, fmt.Errorf("card: %w", queueflow.Permanent(errors.New("stolen")))), message: "card: stolen", deliveries: 1},
		"panic":          {do: func() (any, error) { panic("boom") }, message: "panic: boom", deliveries: 2},
		"goexit":         {do: func() (any, error) { runtime.Goexit(); return nil, nil }, message: "Goexit", deliveries: 2},
		"unencodable":    {do: returns(math.NaN(), nil), message: "cannot be encoded", deliveries: 1},
		"huge result":    {do: returns(padded(1<<20), nil), message: "limit of 1 MiB", deliveries: 1},
		"refused result": {do: returns(tooDeep, nil), message: "refused to complete", deliveries: 1},
		"refused snooze": {do: returns(nil, queueflow.Snooze(10_000*time.Hour)), message: "refused to release", deliveries: 1},
	}

	// One runner serves them all, so it has to survive each.
	worker := f.newWorker(f.Client, queueflow.WorkerOptions{Prefetch: len(cases)})
	ids := make(map[string]string)
	for task, c := range cases {
		queueflow.Handle(worker, task, func(context.Context, *queueflow.Job, struct{}) (any, error) { return c.do() })
		ids[task] = f.enqueue(queueflow.JobSpec{Task: task, MaxRetries: new(1), RetryDelay: new(time.Duration(0))})
	}
	f.run(worker)

	for task, c := range cases {
		job, err := f.Jobs.Wait(f.ctx, ids[task])
		f.ok(err)
		wantEqual(t, task+": completed", job.Status == queueflow.StatusCompleted, c.result != "")
		wantEqual(t, task+": result", string(job.Result), c.result)
		wantEqual(t, task+": deliveries", job.DeliveryCount, c.deliveries)
		wantMention(t, job.Error, c.message)
		if len(job.Error) > 8<<10 || !utf8.ValidString(job.Error) {
			t.Errorf("%s: the message of %d bytes was not cleaned", task, len(job.Error))
		}
	}
}

func TestPayloadsFollowEncodingJSON(t *testing.T) {
	f := setup(t)
	type order struct {
		Item  string
		Count int `json:"count,omitempty"`
		Wait  time.Duration
	}
	worker := f.newWorker(f.Client, queueflow.WorkerOptions{})
	queueflow.Handle(worker, "order", func(_ context.Context, _ *queueflow.Job, o order) (order, error) { return o, nil })
	f.run(worker)

	fits := f.enqueue(queueflow.JobSpec{Task: "order", Payload: json.RawMessage(`{"item":"x","item":"tea","wait":5,"extra":"\ud800"}`)})
	wantEqual(t, "result", string(f.await(fits, queueflow.StatusCompleted, 1).Result), `{"Item":"tea","Wait":5}`)

	misfit := f.enqueue(queueflow.JobSpec{Task: "order", Payload: map[string]string{"count": "many"}})
	wantMention(t, f.await(misfit, queueflow.StatusFailed, 1).Error, "payload does not fit", "count")
}

func TestSnoozeSpendsNoAttempt(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work", MaxRetries: new(0)})
	snoozes := []error{queueflow.Snooze(0), fmt.Errorf("busy: %w", queueflow.Snooze(50*time.Millisecond)), nil}
	f.work(f.Client, queueflow.WorkerOptions{}, func(context.Context, *queueflow.Job, numbered) (_ any, err error) {
		err, snoozes = snoozes[0], snoozes[1:]
		return nil, err
	})

	job := f.await(id, queueflow.StatusCompleted, 1)
	wantEqual(t, "attempts, of which only the latest snooze is kept", f.outcomes(id), []queueflow.Outcome{"released", "completed"})
	if delay := job.ScheduledAt.Sub(job.CreatedAt); delay < 50*time.Millisecond {
		t.Errorf("the job was put off by %v in all", delay)
	}
}

func TestSecondHandlerForATaskPanics(t *testing.T) {
	t.Parallel()
	worker := new(queueflow.Client).NewWorker(queue, queueflow.WorkerOptions{})
	queueflow.Handle(worker, "work", succeed)
	defer func() { wantMention(t, fmt.Sprint(recover()), `"work" already has a handler`) }()
	queueflow.Handle(worker, "work", succeed)
}
