package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const scheduleWriters = 8

// cronHerd times how long after their second the last of many schedules has its
// job committed. The server and the database must share this machine's clock.
func (t *trial) cronHerd(ctx context.Context) (measurement, error) {
	declare := func(expr string) error {
		return inParallel(ctx, scheduleWriters, t.jobs, func(ctx context.Context, n int) error {
			_, err := t.client.Cron.Put(ctx, queueflow.ScheduleSpec{Name: strconv.Itoa(n), Expr: expr, Job: newJob(n)})
			return err
		})
	}
	// A first round shows how far ahead the second has to aim.
	started := time.Now()
	if err := declare("@every 24h"); err != nil {
		return measurement{}, err
	}
	due := time.Now().Add(time.Since(started)*3/2 + 2*time.Second).Truncate(time.Second).UTC()
	if err := declare(due.Format("5 4 15 * * *")); err != nil {
		return measurement{}, err
	}
	if time.Now().After(due) {
		return measurement{}, errors.New("the schedules fell due before all were declared")
	}

	time.Sleep(time.Until(due))
	watch := t.startStopwatch()
	if err := t.await(ctx, func(stats queueflow.Stats) bool { return stats.JobsCreated >= t.jobs }); err != nil {
		return measurement{}, err
	}
	late := time.Since(due)
	m := watch.stop()
	m.Value, m.Unit = hundredths(late.Seconds()*1000), "ms"
	return m, t.verify(ctx, census{queueflow.StatusPending: t.jobs})
}
