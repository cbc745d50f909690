// Worker is the soak's worker: the Go SDK on every queue, with a journal in the folder that its argument names.
package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/soak"
)

func main() {
	file, err := os.CreateTemp(os.Args[1], "*.jsonl")
	check(err)
	journal := soak.Journal{File: file, Next: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	client, err := queueflow.New(queueflow.Options{HTTPClient: &http.Client{Transport: journal}})
	check(err)

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var workers sync.WaitGroup
	for _, queue := range soak.Queues {
		options := queueflow.WorkerOptions{Concurrency: 16, LeaseTerm: 2 * time.Second}
		if queue == soak.Bulk {
			options.Prefetch = 400
		}
		worker := client.NewWorker(queue, options)
		queueflow.Handle(worker, "work", work)
		workers.Go(func() { check(worker.Run(ctx)) })
	}
	workers.Wait()
}

func work(ctx context.Context, job *queueflow.Job, order soak.Order) (any, error) {
	time.Sleep(time.Duration(order.Millis) * time.Millisecond)
	result := soak.Result{Delivery: job.DeliveryCount, Item: order.Item}
	switch {
	case job.RetryCount < order.Failures:
		return result, errors.New("not yet")
	case order.Doomed:
		return result, queueflow.Permanent(errors.New("never"))
	case order.FollowUp:
		return result, queueflow.FollowUp(ctx, queueflow.JobSpec{
			Task: job.Task, Queue: job.Queue, Payload: soak.Order{Ref: order.FollowUpRef()},
			MaxRetries: new(job.Config.MaxRetries), RetryDelay: new(time.Duration),
		})
	case order.Silent:
		return nil, nil
	case job.WorkflowStep == "split":
		result.Items = soak.Items
	case job.WorkflowStep == "join":
		parts, err := queueflow.FanOutResults[soak.Result](job, "each")
		for _, part := range parts {
			result.Items = append(result.Items, part.Item)
		}
		return result, err
	}
	return result, nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
