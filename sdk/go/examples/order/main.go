// Order runs a workflow whose four steps are handled in Go, TypeScript, Python
// and Rust, and prints its result. It handles the first step itself; the other
// SDKs each have an example named order for theirs.
package main

import (
	"context"
	"fmt"
	"log"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type basket struct {
	Cents []int `json:"cents"`
}

var order = queueflow.WorkflowSpec{
	Name: "order",
	Steps: []queueflow.StepSpec{
		queueflow.TaskStep("price", queueflow.JobSpec{Task: "price", Queue: "go", Payload: basket{[]int{1500, 1000}}}),
		queueflow.TaskStep("discount", queueflow.JobSpec{Task: "discount", Queue: "typescript"}).After("price"),
		queueflow.TaskStep("tax", queueflow.JobSpec{Task: "tax", Queue: "python"}).After("discount"),
		queueflow.TaskStep("invoice", queueflow.JobSpec{Task: "invoice", Queue: "rust"}).After("tax"),
	},
}

func price(_ context.Context, _ *queueflow.Job, b basket) (total int, _ error) {
	for _, cents := range b.Cents {
		total += cents
	}
	return total, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		return err
	}
	id, err := client.Workflows.Create(ctx, order)
	if err != nil {
		return err
	}

	var workflow *queueflow.Workflow
	working, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		workflow, err = client.Workflows.Wait(ctx, id)
	}()
	worker := client.NewWorker("go", queueflow.WorkerOptions{})
	queueflow.Handle(worker, "price", price)
	if err := worker.Run(working); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	fmt.Printf("%s %s\n", workflow.Status, workflow.Context)
	return nil
}
