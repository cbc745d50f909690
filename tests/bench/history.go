package main

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/workflow"
	"github.com/queueflow/queueflow/tests/harness"
)

//go:embed history.sql
var historySQL string

// remember gives the database a history.
func (t *trial) remember(ctx context.Context, finished, waiting int) error {
	// A database this size would have been vacuumed as it grew, and would not be in mid-checkpoint.
	for _, sql := range []string{fmt.Sprintf(historySQL, finished, waiting, harness.Acme), "VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := t.db.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return t.await(ctx, func(stats queueflow.Stats) bool { return stats.JobsCreated == finished+waiting })
}

// drainAfterHistory drains beside fifty times as many finished jobs.
func (t *trial) drainAfterHistory(ctx context.Context) (m measurement, err error) {
	if err := t.remember(ctx, 50*t.jobs, 0); err != nil {
		return m, err
	}
	before, err := t.client.Stats(ctx)
	if err != nil {
		return m, err
	}
	if err := load(ctx, t.client, t.jobs, newJob); err != nil {
		return m, err
	}
	if m, err = t.workOff(ctx, t.jobs, loaded, jobsCompleted(before.JobsCompleted+t.jobs)); err != nil {
		return m, err
	}
	return m, t.verify(ctx, census{queueflow.StatusCompleted: before.JobsCompleted + t.jobs, queueflow.StatusFailed: before.JobsFailed})
}

// furnish fills the database, with a fifth as many waiting jobs as finished ones. It returns what
// fills in the names in braces in a request.
func (t *trial) furnish(ctx context.Context) (*strings.Replacer, error) {
	if err := t.remember(ctx, t.jobs, t.jobs/5); err != nil {
		return nil, err
	}
	var failed, waiting string
	if err := t.db.QueryRow(ctx, `
		SELECT (SELECT job_id::text FROM queueflow.dead_letters LIMIT 1), (SELECT id::text FROM queueflow.ready LIMIT 1)`).Scan(&failed, &waiting); err != nil {
		return nil, err
	}

	steps := min(t.jobs, workflow.MaxSteps)
	small, err := t.client.Workflows.Create(ctx, join(min(steps, 100)))
	if err != nil {
		return nil, err
	}
	large, err := t.client.Workflows.Create(ctx, join(steps))
	if err != nil {
		return nil, err
	}
	schedule, err := t.client.Cron.Put(ctx, queueflow.ScheduleSpec{Name: "often", Expr: "@every 1s", Job: newJob(0)})
	if err != nil {
		return nil, err
	}
	return strings.NewReplacer(
		"{failed}", failed, "{waiting}", waiting, "{small}", small, "{large}", large, "{last_step}", strconv.Itoa(steps-1),
		"{schedule}", schedule.ID, "{earlier}", time.Now().UTC().Add(-12*time.Hour).Format(time.RFC3339),
	), nil
}
