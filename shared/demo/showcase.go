package demo

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// The showcase's queues.
const (
	emails   = "demo-emails"
	webhooks = "demo-webhooks"
	billing  = "demo-billing"
	media    = "demo-media"
	pipeline = "demo-pipeline"
)

var limits = map[string]queueflow.QueueSettings{
	emails:   {Rate: queueflow.Rate{Limit: 20, PerSecs: 5}},
	webhooks: {KeyConcurrency: 2},
	billing:  {FIFO: "skip"},
	media:    {Concurrency: 4},
	pipeline: {},
}

var schedules = []queueflow.ScheduleSpec{
	{Name: "demo-sync-inventory", Expr: "@every 30s", Job: queueflow.JobSpec{Queue: pipeline, Task: "sync_inventory"}},
	{Name: "demo-refresh-rates", Expr: "*/5 * * * *", Job: queueflow.JobSpec{Queue: billing, Task: "refresh_rates"}},
	{Name: "demo-morning-digest", Expr: "0 9 * * mon-fri", Timezone: "Europe/Berlin", Job: queueflow.JobSpec{Queue: emails, Task: "send_digest"}},
	{Name: "demo-close-month", Expr: "30 23 L * *", Timezone: "America/New_York", Job: queueflow.JobSpec{Queue: billing, Task: "close_month"}},
}

// Showcase plays a small shop for the token's tenant until ctx ends, so that a dashboard has something to show.
func Showcase(ctx context.Context, url, token, workerToken string) error {
	client, err := queueflow.New(queueflow.Options{URL: url, Token: token, WorkerToken: workerToken})
	if err != nil {
		return err
	}
	defer client.Close()
	for queue, settings := range limits {
		if err := client.Queues.SetSettings(ctx, queue, settings); err != nil {
			return err
		}
	}

	tasks, ctx := errgroup.WithContext(ctx)
	for queue := range limits {
		worker := client.NewWorker(queue, queueflow.WorkerOptions{Concurrency: 12, DrainTimeout: time.Millisecond})
		handleShopTasks(worker)
		tasks.Go(func() error { return worker.Run(ctx) })
	}
	for _, spec := range schedules {
		tasks.Go(func() error { return keepSchedule(ctx, client, spec) })
	}
	enqueue := func(spec func() queueflow.JobSpec) func() (string, error) {
		return func() (string, error) { return client.Jobs.Enqueue(ctx, spec()) }
	}
	launch := func(spec func() queueflow.WorkflowSpec) func() (string, error) {
		return func() (string, error) { return client.Workflows.Create(ctx, spec()) }
	}
	for pause, create := range map[time.Duration]func() (string, error){
		330 * time.Millisecond:  enqueue(newEmail),
		600 * time.Millisecond:  enqueue(newWebhook),
		1500 * time.Millisecond: enqueue(newCharge),
		5 * time.Second:         enqueue(newVideo),
		20 * time.Second:        launch(newOrder),
		90 * time.Second:        launch(newReport),
	} {
		tasks.Go(func() error { return repeat(ctx, pause, create) })
	}
	return tasks.Wait()
}

// keepSchedule lets a schedule run until ctx ends. Left running, it would pile up jobs with no worker.
func keepSchedule(ctx context.Context, client *queueflow.Client, spec queueflow.ScheduleSpec) error {
	schedule, err := client.Cron.Put(ctx, spec)
	if err == nil {
		err = client.Cron.Resume(ctx, schedule.ID)
	}
	if err != nil {
		return err
	}
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return client.Cron.Pause(ctx, schedule.ID)
}

// repeat creates things at random moments, about one for each pause, in a trade that swells and ebbs.
func repeat(ctx context.Context, pause time.Duration, create func() (string, error)) error {
	for {
		if _, err := create(); errors.Is(err, queueflow.ErrUnavailable) {
			slog.Debug("the sample activity missed a beat", "error", err)
		} else if err != nil {
			return err
		}
		minutes := float64(time.Now().Unix()) / 60
		trade := 1 + 0.35*math.Sin(minutes/3) + 0.2*math.Sin(minutes*1.1)
		if err := linger(ctx, time.Duration(float64(pause)/trade)); err != nil {
			return err
		}
	}
}

// linger waits for about d.
func linger(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d/2 + rand.N(d)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
