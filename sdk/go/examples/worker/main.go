// Worker serves the default queue with three tasks: greet succeeds, flaky
// succeeds on its second attempt, and charge fails for good on a bad amount.
//
// It reads QUEUEFLOW_SERVER_URL and QUEUEFLOW_WORKER_TOKEN, and finishes its
// running jobs before it exits on SIGINT or SIGTERM.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type person struct {
	Name string `json:"name"`
}

type payment struct {
	Cents int `json:"cents"`
}

func greet(_ context.Context, job *queueflow.Job, p person) (map[string]string, error) {
	log.Printf("greet %s: %s", job.ID, p.Name)
	return map[string]string{"greeting": "Hello, " + p.Name + "!"}, nil
}

func flaky(_ context.Context, job *queueflow.Job, _ struct{}) (any, error) {
	log.Printf("flaky %s: attempt %d", job.ID, job.DeliveryCount)
	if job.DeliveryCount == 1 {
		return nil, errors.New("the first attempt always fails") // retried after the job's backoff
	}
	return nil, nil
}

func charge(_ context.Context, job *queueflow.Job, p payment) (any, error) {
	log.Printf("charge %s: %d cents", job.ID, p.Cents)
	if p.Cents <= 0 {
		return nil, queueflow.Permanent(fmt.Errorf("cannot charge %d cents", p.Cents)) // dead-lettered at once
	}
	return map[string]int{"charged": p.Cents}, nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		return err
	}
	worker := client.NewWorker("default", queueflow.WorkerOptions{Concurrency: 8})
	queueflow.Handle(worker, "greet", greet)
	queueflow.Handle(worker, "flaky", flaky)
	queueflow.Handle(worker, "charge", charge)

	log.Print("working on the default queue; Ctrl-C to stop")
	return worker.Run(ctx)
}
