package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

const (
	jobsPerKey     = 10
	keyConcurrency = 2
)

// drainKeys drains jobs under a per-key limit. A key's jobs are neighbours in
// the queue, so taking them in order would break the limit at once.
func (t *trial) drainKeys(ctx context.Context) (m measurement, err error) {
	if err := t.client.Queues.SetSettings(ctx, queue, queueflow.QueueSettings{KeyConcurrency: keyConcurrency}); err != nil {
		return m, err
	}
	keyed := func(n int) queueflow.JobSpec {
		job := newJob(n)
		job.Key = strconv.Itoa(n / jobsPerKey)
		return job
	}
	t.handledAt = make([]time.Time, t.jobs)
	if m, err = t.drainBeside(ctx, keyed, 0); err != nil {
		return m, err
	}
	return m, t.verifyKeyLimit(ctx)
}

// verifyKeyLimit counts a job as running from its handler's start until its
// completion, all of which lies within its lease. The database must share this
// machine's clock.
func (t *trial) verifyKeyLimit(ctx context.Context) error {
	var peak int
	err := t.db.QueryRow(ctx, `
		SELECT max(running) FROM (
			SELECT sum(change) OVER (PARTITION BY key ORDER BY at) AS running
			FROM queueflow.job_status,
			LATERAL (VALUES (($1::timestamptz[])[(payload ->> 'n')::integer + 1], 1), (completed_at, -1)) AS edge (at, change)
		) AS moments`, t.handledAt).Scan(&peak)
	if err == nil && (peak < 1 || peak > keyConcurrency) {
		err = fmt.Errorf("a key ran up to %d jobs at once, want 1 to %d", peak, keyConcurrency)
	}
	return err
}
