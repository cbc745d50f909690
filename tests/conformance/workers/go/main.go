// This is the conformance suite's worker for the Go SDK. The suite's package comment is its contract.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	client, err := queueflow.New(queueflow.Options{})
	if err != nil {
		return err
	}
	worker := client.NewWorker(os.Getenv("WORKER_QUEUE"), queueflow.WorkerOptions{
		Concurrency:      setting("WORKER_CONCURRENCY"),
		Prefetch:         setting("WORKER_PREFETCH"),
		LeaseTerm:        seconds(setting("WORKER_LEASE_SECS")),
		DrainTimeout:     seconds(setting("WORKER_DRAIN_SECS")),
		UnknownTaskDelay: seconds(setting("WORKER_UNKNOWN_TASK_SECS")),
	})
	queueflow.Handle(worker, "return", giveBack)
	queueflow.Handle(worker, "large", large)
	queueflow.Handle(worker, "fail", fail)
	queueflow.Handle(worker, "panic", blowUp)
	queueflow.Handle(worker, "snooze", snooze)
	queueflow.Handle(worker, "hold", hold)
	queueflow.Handle(worker, "note", note)
	queueflow.Handle(worker, "follow", follow)
	return worker.Run(ctx)
}

func setting(name string) int {
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	return n
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
