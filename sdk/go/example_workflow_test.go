package queueflow_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func ExampleWorkflows_Create() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	echo := queueflow.JobSpec{Task: "echo"}
	id, err := client.Workflows.Create(ctx, queueflow.WorkflowSpec{
		Name:           "refund",
		Context:        map[string]int{"cents": 25_000},
		Timeout:        7 * 24 * time.Hour,
		IdempotencyKey: "refund-1042",
		Steps: []queueflow.StepSpec{
			queueflow.SignalStep("review", "reviewed", 48*time.Hour).When(queueflow.Path("cents").Above(10_000)),
			queueflow.TaskStep("pay", echo).After("review").When(queueflow.Any(
				queueflow.Path("cents").AtMost(10_000),
				queueflow.Path("review.approved").Equals(true),
			)),
			queueflow.TaskStep("notify", echo).After("pay").OnFailure(queueflow.Continue),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := client.Workflows.Signal(ctx, id, "reviewed", map[string]bool{"approved": true}); err != nil {
		log.Fatal(err)
	}
	workflow, err := client.Workflows.Wait(ctx, id)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(workflow.Status) // completed
}

func ExampleFanOutResults() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client := newClient()
	defer client.Close()

	worker := client.NewWorker("text", queueflow.WorkerOptions{Concurrency: 8})
	queueflow.Handle(worker, "count", func(ctx context.Context, job *queueflow.Job, page queueflow.FanOutItem[string]) (int, error) {
		return len(strings.Fields(page.Item)), nil
	})
	queueflow.Handle(worker, "report", func(ctx context.Context, job *queueflow.Job, _ struct{}) (any, error) {
		words, err := queueflow.FanOutResults[int](job, "words")
		if err != nil {
			return nil, err
		}
		fmt.Println(words) // [2 3]
		return nil, nil
	})

	wordCount := queueflow.WorkflowSpec{
		Name:    "word-count",
		Context: map[string][]string{"pages": {"one two", "three four five"}},
		Steps: []queueflow.StepSpec{
			queueflow.TaskStep("words", queueflow.JobSpec{Task: "count", Queue: "text"}).FanOut(queueflow.FanOut{Path: "pages"}),
			queueflow.TaskStep("report", queueflow.JobSpec{Task: "report", Queue: "text"}).After("words"),
		},
	}

	go func() {
		defer stop()
		id, err := client.Workflows.Create(ctx, wordCount)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := client.Workflows.Wait(ctx, id); err != nil {
			log.Fatal(err)
		}
	}()

	if err := worker.Run(ctx); err != nil {
		log.Fatal(err)
	}
}
