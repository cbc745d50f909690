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

func newClient() *queueflow.Client {
	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return client
}
