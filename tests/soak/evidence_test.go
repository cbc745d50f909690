package soak

import (
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

// evidence is what the clients recorded, and the state that the run ended in. All its times are from one machine's clock.
type evidence struct {
	promises
	exchanges []Exchange

	jobs        map[string]*row
	flows       map[string]queueflow.WorkflowStatus
	nextRuns    map[string]time.Time // by schedule
	deadLetters map[string]int       // by job
	stats       queueflow.Stats
	queues      []queueflow.QueueStats
}

// promises are what the producers were told.
type promises struct {
	limits    map[string]queueflow.QueueSettings
	creates   []create
	cancels   map[string]bool      // by job: whether it was acknowledged
	workflows map[string]bool      // by id
	firstRuns map[string]time.Time // by schedule
}

type create struct {
	sent   time.Time
	orders []Order
	ids    []string // none if the call was not answered
}

// row is a job as it ended.
type row struct {
	Order
	id, queue, key, workflow, step, schedule string
	status                                   queueflow.Status
	result                                   Result
	deliveries, retries                      int
	created, started, ended, due             time.Time
	attempts                                 []queueflow.Attempt // if there was more than one
}

const rowsSQL = `
SELECT payload, id::text, queue, coalesce(key, ''), coalesce(workflow_id::text, ''), coalesce(workflow_step, ''),
       coalesce(metadata ->> 'cron_id', ''), status, coalesce(result, '{}'), delivery_count, retry_count, created_at,
       coalesce(started_at, 'epoch'), coalesce(completed_at, 'epoch'), coalesce((metadata ->> 'cron_due_at')::timestamptz, 'epoch')
FROM queueflow.job_status`

// gather reads the journals, and the final state through the API and the documented view.
func (l *load) gather() *evidence {
	e := &evidence{
		promises: l.promises, jobs: map[string]*row{}, flows: map[string]queueflow.WorkflowStatus{},
		nextRuns: map[string]time.Time{}, deadLetters: map[string]int{},
	}
	paths, err := filepath.Glob(filepath.Join(l.journals, "*"))
	require.NoError(l.t, err)
	for _, path := range paths {
		exchanges, err := ReadJournal(path)
		require.NoError(l.t, err)
		e.exchanges = append(e.exchanges, exchanges...)
	}

	rows, _ := harness.Connect(l.t, l.db.URL).Conn.Query(l.ctx, rowsSQL)
	jobs, err := pgx.CollectRows(rows, func(scanned pgx.CollectableRow) (*row, error) {
		j := new(row)
		return j, scanned.Scan(&j.Order, &j.id, &j.queue, &j.key, &j.workflow, &j.step, &j.schedule, &j.status, &j.result,
			&j.deliveries, &j.retries, &j.created, &j.started, &j.ended, &j.due)
	})
	require.NoError(l.t, err)
	for _, j := range jobs {
		if e.jobs[j.id] = j; j.deliveries > 1 {
			j.attempts, err = l.client.Jobs.Attempts(l.ctx, j.id)
			require.NoError(l.t, err)
		}
	}

	for flow, err := range l.client.Workflows.List(l.ctx, queueflow.WorkflowFilter{}, queueflow.OldestFirst) {
		require.NoError(l.t, err)
		e.flows[flow.ID] = flow.Status
	}
	for schedule, err := range l.client.Cron.List(l.ctx, queueflow.OldestFirst) {
		require.NoError(l.t, err)
		e.nextRuns[schedule.ID] = schedule.NextRunAt
	}
	for letter, err := range l.client.DeadLetters.List(l.ctx, queueflow.DeadLetterFilter{}, queueflow.OldestFirst) {
		require.NoError(l.t, err)
		e.deadLetters[letter.JobID]++
	}
	e.stats, err = l.client.Stats(l.ctx)
	require.NoError(l.t, err)
	e.queues, err = l.client.Queues.List(l.ctx)
	require.NoError(l.t, err)
	return e
}
