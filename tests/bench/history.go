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

// furnish fills the database, with a fifth as many waiting jobs as finished ones. It returns what
// fills in the names in braces in a request.
func (t *trial) furnish(ctx context.Context) (*strings.Replacer, error) {
	if _, err := t.db.Exec(ctx, fmt.Sprintf(historySQL, t.jobs, t.jobs/5, harness.Acme)); err != nil {
		return nil, err
	}
	if err := t.await(ctx, func(stats queueflow.Stats) bool { return stats.JobsCreated == t.jobs+t.jobs/5 }); err != nil {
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
	// A database this size would have been vacuumed as it grew, and would not be in mid-checkpoint.
	for _, sql := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := t.db.Exec(ctx, sql); err != nil {
			return nil, err
		}
	}
	return strings.NewReplacer(
		"{failed}", failed, "{waiting}", waiting, "{small}", small, "{large}", large, "{last_step}", strconv.Itoa(steps-1),
		"{schedule}", schedule.ID, "{earlier}", time.Now().UTC().Add(-12*time.Hour).Format(time.RFC3339),
	), nil
}
