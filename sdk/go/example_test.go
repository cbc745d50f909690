package queueflow_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// These examples need a server with the demo tasks. TestExamples runs them against one.

func Example() {
	ctx := context.Background()
	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	id, err := client.Jobs.Enqueue(ctx, queueflow.JobSpec{
		Task:    "echo",
		Payload: map[string]string{"hello": "world"},
	})
	if err != nil {
		log.Fatal(err)
	}
	job, err := client.Jobs.Wait(ctx, id)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Status) // completed
}

func ExampleJobs_Enqueue() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	reminder := queueflow.JobSpec{
		Task:           "remind",
		Queue:          "mail",
		RunAt:          time.Now().Add(24 * time.Hour),
		IdempotencyKey: "reminder-1042",
		MaxRetries:     new(0),
	}
	id, err := client.Jobs.Enqueue(ctx, reminder)
	if err != nil {
		log.Fatal(err)
	}
	again, err := client.Jobs.Enqueue(ctx, reminder)
	fmt.Println(again == id, err) // true <nil>
}

func ExampleJobs_List() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	if _, err := client.Jobs.EnqueueBatch(ctx, []queueflow.JobSpec{
		{Task: "resize", Queue: "images"},
		{Task: "crop", Queue: "images"},
	}); err != nil {
		log.Fatal(err)
	}

	waiting := queueflow.JobFilter{Queue: "images", Status: queueflow.StatusPending}
	for job, err := range client.Jobs.List(ctx, waiting, queueflow.OldestFirst) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job.Task)
	}
}

func ExampleAPIError() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	_, err := client.Jobs.Get(ctx, "no-such-id")
	fmt.Println(errors.Is(err, queueflow.ErrNotFound)) // true
	if refusal, ok := errors.AsType[*queueflow.APIError](err); ok {
		fmt.Println(refusal.StatusCode, refusal.Message) // 404 job not found: no-such-id
	}
}

func ExampleHandle() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client := newClient()
	defer client.Close()

	type division struct{ A, B int }

	worker := client.NewWorker("maths", queueflow.WorkerOptions{Concurrency: 8})
	queueflow.Handle(worker, "divide", func(ctx context.Context, job *queueflow.Job, d division) (int, error) {
		if d.B == 0 {
			return 0, queueflow.Permanent(errors.New("division by zero"))
		}
		return d.A / d.B, nil
	})

	go func() {
		defer stop()
		id, err := client.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "divide", Queue: "maths", Payload: division{84, 2}})
		if err != nil {
			log.Fatal(err)
		}
		for job, err := range client.Jobs.Watch(ctx, id) {
			if err != nil {
				log.Fatal(err)
			}
			if job.Status.Final() {
				fmt.Println(job.Result) // {"value":42}
			}
		}
	}()

	if err := worker.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

func ExampleQueues_SetSettings() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	err := client.Queues.SetSettings(ctx, "sync", queueflow.QueueSettings{
		KeyConcurrency: 2,
		KeyRate:        queueflow.Rate{Limit: 100, PerSecs: 60},
		Events:         true,
	})
	if err != nil {
		log.Fatal(err)
	}
	refresh := queueflow.JobSpec{Task: "refresh", Queue: "sync", Key: "customer-7", Dedupe: queueflow.Unique("refresh-7")}
	for range 2 {
		enqueued, err := client.Jobs.Submit(ctx, refresh)
		fmt.Println(enqueued.Duplicate, err) // false <nil>, then true <nil>
	}

	for event, err := range client.Queues.Events(ctx, "sync", queueflow.FromOldest) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(event.Task, event.Status) // refresh pending
		break
	}
}

func ExampleProgress() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client := newClient()
	defer client.Close()

	type batch struct{ Files []string }

	worker := client.NewWorker("imports", queueflow.WorkerOptions{})
	queueflow.Handle(worker, "import", func(ctx context.Context, job *queueflow.Job, b batch) (any, error) {
		for i, file := range b.Files {
			queueflow.Logf(ctx, "importing %s", file)
			if err := queueflow.Progress(ctx, map[string]int{"done": i + 1}); err != nil {
				return nil, err
			}
		}
		return nil, queueflow.FollowUp(ctx, queueflow.JobSpec{Task: "reindex", Queue: "search"})
	})

	go func() {
		defer stop()
		id, err := client.Jobs.Enqueue(ctx, queueflow.JobSpec{Task: "import", Queue: "imports", Payload: batch{[]string{"a", "b"}}})
		if err != nil {
			log.Fatal(err)
		}
		if _, err := client.Jobs.Wait(ctx, id); err != nil {
			log.Fatal(err)
		}
		fmt.Println(client.Jobs.Progress(ctx, id)) // {"done":2} <nil>
	}()

	if err := worker.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

func newClient() *queueflow.Client {
	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return client
}
