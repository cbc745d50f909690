package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/child"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/app"
	"github.com/queueflow/queueflow/shared/config"
)

type work struct {
	queueName
	Command []string `arg:"" predictor:"file" help:"The program and its arguments, after --."`

	Concurrency int    `short:"c" default:"1" help:"How many commands run at once."`
	Prefetch    int    `placeholder:"N" help:"Claim this many more jobs ahead, which speeds up short ones."`
	LeaseSecs   int32  `default:"30" help:"How long the server waits for a heartbeat. A cancel is noticed within a third of it."`
	DrainSecs   int32  `default:"30" help:"How long running commands get to finish after SIGINT or SIGTERM."`
	WorkerToken string `group:"Server" env:"QUEUEFLOW_WORKER_TOKEN" placeholder:"TOKEN" help:"A worker's token. Default: the local server's."`
	endpoint    `group:"Server"`
}

func (*work) Help() string {
	return fmt.Sprintf(`Example:

	queueflow work images -c 4 -- python3 resize.py

The command reads the payload on standard input and writes the result to standard output. Standard error goes to the job's log.
QUEUEFLOW_JOB_ID, QUEUEFLOW_JOB_TASK and others describe the job.

Exit status 0 completes the job, %d fails it for good, and any other fails the attempt. The command's process group is killed
when the job is cancelled, loses its lease or outlasts its timeout.`, child.PermanentStatus)
}

func (c *work) Run() error {
	if c.Concurrency < 1 || c.DrainSecs < 1 || c.LeaseSecs < 1 || c.LeaseSecs > 3600 || c.Prefetch < 0 {
		return usagef("--concurrency and --drain-secs must be at least 1, --prefetch at least 0, and --lease-secs from 1 to 3600")
	}
	command, err := child.Find(c.Command)
	if err != nil {
		return usagef("%w", err)
	}
	address, token, err := c.resolve(c.WorkerToken, func(local config.Credentials) string { return local.WorkerToken })
	if err != nil {
		return err
	}
	if token == "" {
		return errNoToken(address, "--worker-token", "QUEUEFLOW_WORKER_TOKEN")
	}
	client, err := connect(address, c.WorkerToken != "", queueflow.Options{WorkerToken: token})
	if err != nil {
		return err
	}

	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	worker := client.NewWorker(c.Queue, queueflow.WorkerOptions{
		Concurrency: c.Concurrency, Prefetch: c.Prefetch, LeaseTerm: seconds(c.LeaseSecs), DrainTimeout: seconds(c.DrainSecs), Logger: log,
	})
	queueflow.HandleOthers(worker, func(ctx context.Context, job *queueflow.Job, _ struct{}) (any, error) {
		result, err := command.Run(ctx, job)
		if err != nil {
			log.Warn("the command did not succeed", "job", job.ID, "task", job.Task, "attempt", job.DeliveryCount, "error", err)
		}
		return result, err
	})
	// Each command's pipes leave garbage, which would start the collector every few dozen jobs.
	// These pages are never touched, so they only put that off.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	ctx := app.UntilSignalled()
	log.Info("working", "queue", c.Queue, "concurrency", c.Concurrency)
	return worker.Run(ctx)
}
