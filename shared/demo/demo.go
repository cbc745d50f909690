// Package demo holds the built-in tasks. They run through the Go SDK, like anyone's worker.
package demo

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

var errTimeout = errors.New("job exceeded its timeout")

// Run works on a queue until ctx ends. Jobs of other tasks are handed back for other workers.
func Run(ctx context.Context, url, workerToken, queue string) error {
	client, err := queueflow.New(queueflow.Options{URL: url, WorkerToken: workerToken})
	if err != nil {
		return err
	}
	defer client.Close()
	worker := client.NewWorker(queue, queueflow.WorkerOptions{
		Concurrency: 10, UnknownTaskDelay: time.Second, DrainTimeout: 5 * time.Second,
	})
	queueflow.Handle(worker, "echo", echo)
	queueflow.Handle(worker, "fail", fail)
	queueflow.Handle(worker, "log", logPayload)
	queueflow.Handle(worker, "sleep", sleep)
	return worker.Run(ctx)
}

func echo(_ context.Context, j *queueflow.Job, _ struct{}) (job.Object, error) {
	return job.With(j.Payload, job.MemberOf("echoed", true)), nil
}

type failure struct {
	Message   string `json:"message"`
	Permanent bool   `json:"permanent"`
}

func fail(_ context.Context, _ *queueflow.Job, f failure) (struct{}, error) {
	err := errors.New(cmp.Or(f.Message, "intentional failure"))
	if f.Permanent {
		err = queueflow.Permanent(err)
	}
	return struct{}{}, err
}

func logPayload(_ context.Context, j *queueflow.Job, _ struct{}) (struct{}, error) {
	slog.Info("log task", "job_id", j.ID, "payload", string(j.Payload))
	return struct{}{}, nil
}

type nap struct {
	Duration float64 `json:"duration"`
}

func sleep(ctx context.Context, j *queueflow.Job, n nap) (map[string]float64, error) {
	timeout := float64(j.Config.TimeoutSecs)
	select {
	case <-time.After(time.Duration(max(0, min(n.Duration, timeout)) * float64(time.Second))):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if n.Duration > timeout {
		return nil, errTimeout
	}
	return map[string]float64{"slept_for": n.Duration}, nil
}
