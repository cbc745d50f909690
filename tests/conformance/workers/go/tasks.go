package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// payload has the fields of every task.
type payload struct {
	Value, Progress           any
	Message, Gate, Queue      string
	Bytes, Times, Secs        int
	Permanent, Stubborn, Fail bool
	Lines                     []string
	Payloads                  []any
	RetryAfter                *int `json:"retry_after"`
}

var interruptions = map[error]string{
	queueflow.ErrJobCancelled:  "cancelled",
	queueflow.ErrLeaseLost:     "lost",
	queueflow.ErrWorkerStopped: "stopped",
	queueflow.ErrTimedOut:      "timeout",
}

func giveBack(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
	return p.Value, nil
}

func large(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
	return map[string]string{"text": strings.Repeat("x", p.Bytes)}, nil
}

func fail(ctx context.Context, _ *queueflow.Job, p payload) (any, error) {
	queueflow.Logf(ctx, "failing")
	switch err := errors.New(strings.Repeat(p.Message, p.Times)); {
	case p.Permanent:
		return nil, queueflow.Permanent(err)
	case p.RetryAfter != nil:
		return nil, queueflow.RetryAfter(err, seconds(*p.RetryAfter))
	default:
		return nil, err
	}
}

func blowUp(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
	panic(p.Message)
}

func snooze(_ context.Context, _ *queueflow.Job, p payload) (any, error) {
	return nil, queueflow.Snooze(seconds(p.Secs))
}

func hold(ctx context.Context, job *queueflow.Job, p payload) (any, error) {
	fmt.Println("started", job.ID)
	for {
		if _, err := os.Stat(p.Gate); err == nil {
			return nil, nil
		}
		if why := context.Cause(ctx); why != nil && !p.Stubborn {
			fmt.Println("interrupted", job.ID, interruptions[why])
			return nil, why
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func note(ctx context.Context, job *queueflow.Job, p payload) (any, error) {
	for _, line := range p.Lines {
		queueflow.Logf(ctx, "%s", line)
	}
	if err := queueflow.Progress(ctx, p.Progress); err != nil {
		return nil, err
	}
	if _, err := hold(ctx, job, p); err != nil {
		return nil, err
	}
	queueflow.Logf(ctx, "last")
	return nil, queueflow.Progress(ctx, "done")
}

func follow(ctx context.Context, _ *queueflow.Job, p payload) (any, error) {
	for _, next := range p.Payloads {
		if err := queueflow.FollowUp(ctx, queueflow.JobSpec{Task: "next", Queue: p.Queue, Payload: next}); err != nil {
			return nil, err
		}
	}
	if p.Fail {
		return nil, errors.New("told to fail")
	}
	return nil, nil
}
