package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/workflow"
	"github.com/queueflow/queueflow/tests/harness"
)

//go:embed history.sql
var historySQL string

const loadsOfAPage = 21

// dashboard times each page over a long history, and reports the median of the slowest. There is a
// fifth as many waiting jobs as finished ones. Every page's figures go to standard error.
func (t *trial) dashboard(ctx context.Context) (measurement, error) {
	pages, err := t.furnish(ctx)
	if err != nil {
		return measurement{}, err
	}
	fmt.Fprintln(os.Stderr, "median ms  longest ms  page")
	m := measurement{Unit: "ms"}
	for _, page := range pages {
		samples := make([]time.Duration, loadsOfAPage)
		for i := range samples {
			started := time.Now()
			if err := t.load(ctx, page); err != nil {
				return m, err
			}
			samples[i] = time.Since(started)
		}
		median := percentileMillis(samples, 50)
		fmt.Fprintf(os.Stderr, "%9.1f  %10.1f  %s\n", median, percentileMillis(samples, 100), page)
		m.Value = max(m.Value, median)
	}
	return m, nil
}

// furnish fills the database, and returns the pages to time.
func (t *trial) furnish(ctx context.Context) ([]string, error) {
	conn, err := pgx.Connect(ctx, t.databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, fmt.Sprintf(historySQL, t.jobs, t.jobs/5, harness.Acme)); err != nil {
		return nil, err
	}
	if err := t.await(ctx, func(stats queueflow.Stats) bool { return stats.JobsCreated == t.jobs+t.jobs/5 }); err != nil {
		return nil, err
	}
	var failed, waiting string
	if err := conn.QueryRow(ctx, `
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
		if _, err := conn.Exec(ctx, sql); err != nil {
			return nil, err
		}
	}
	return []string{
		"", "?range=24h", "queues", "queues/queue-0?range=24h",
		"jobs", "jobs?status=pending", "jobs?status=retrying", "jobs?status=running", "jobs?status=completed", "jobs?status=failed",
		"jobs?queue=queue-3", "jobs?task_name=task-1", "jobs?key=key-0", "jobs?key=key-0&status=failed", "jobs?payload=absent", "jobs?payload=example",
		"jobs?created_before=" + time.Now().UTC().Add(-12*time.Hour).Format(time.RFC3339),
		"jobs/" + failed, "jobs/" + waiting, "jobs/new", "find?q=" + failed, "find?q=absent", "find?q=" + large,
		"dead-letters", "dead-letters?like=1", "dead-letters?error_contains=absent",
		"workflows", "workflows/" + small, "workflows/" + large, fmt.Sprint("workflows/", large, "?step=", steps-1), "jobs?workflow_id=" + large,
		"schedules", "schedules/" + schedule.ID,
	}, nil
}

func (t *trial) load(ctx context.Context, page string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.server.URL+"/ui/"+page, nil)
	if err != nil {
		return err
	}
	request.AddCookie(&http.Cookie{Name: "queueflow_token", Value: harness.AcmeToken})
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.Request.URL.Path == "/ui/sign-in" {
		return fmt.Errorf("/ui/%s led to %s, with status %s", page, reply.Request.URL.Path, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
