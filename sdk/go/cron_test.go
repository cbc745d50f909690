package queueflow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func yearly(name string) queueflow.ScheduleSpec {
	return queueflow.ScheduleSpec{Name: name, Expr: "@every 8760h", Job: queueflow.JobSpec{Task: "report"}}
}

func TestScheduleCarriesItsJobToAWorker(t *testing.T) {
	f := setup(t)
	spec := queueflow.ScheduleSpec{Name: "a/b c?", Expr: "@every 1s", Timezone: "Europe/Berlin", Job: queueflow.JobSpec{
		Task: "report", Queue: "reports", Payload: numbered{7}, Metadata: map[string]any{"team": "ops"}, MaxRetries: new(0),
	}}
	put, err := f.Cron.Put(f.ctx, spec)
	f.ok(err)
	job := f.acquire("reports", time.Minute).Job
	require.JSONEq(t, `{"n": 7}`, string(job.Payload))
	require.Contains(t, string(job.Metadata), put.ID)
	require.Equal(t, *put.Config, job.Config)

	got, err := f.Cron.GetByName(f.ctx, spec.Name)
	f.ok(err)
	require.Equal(t, []string{spec.Name, spec.Expr, spec.Timezone, "reports"}, []string{got.Name, got.Expr, got.Timezone, got.Queue})
	require.JSONEq(t, `{"team": "ops"}`, string(got.Metadata))
	require.NotZero(t, got.LastEnqueuedAt)

	f.ok(f.Cron.DeleteByName(f.ctx, spec.Name))
	_, err = f.Cron.Get(f.ctx, put.ID)
	require.ErrorIs(t, err, queueflow.ErrNotFound)
}

func TestScheduleIsSteeredByItsID(t *testing.T) {
	f := setup(t)
	id, err := f.Cron.Create(f.ctx, yearly("report"))
	f.ok(err)
	_, err = f.Cron.Create(f.ctx, yearly("report"))
	require.ErrorIs(t, err, queueflow.ErrConflict)
	read := func() *queueflow.Schedule {
		schedule, err := f.Cron.Get(f.ctx, id)
		f.ok(err)
		return schedule
	}

	f.ok(f.Cron.Pause(f.ctx, id))
	require.False(t, read().Enabled)
	jobID, err := f.Cron.Run(f.ctx, id)
	f.ok(err)
	require.Equal(t, "report", f.get(jobID).Task)
	f.ok(f.Cron.Resume(f.ctx, id))
	require.True(t, read().Enabled)

	times, err := f.Cron.Next(f.ctx, id, 2)
	f.ok(err)
	require.Equal(t, []time.Time{read().NextRunAt, read().NextRunAt.Add(8760 * time.Hour)}, times)
	f.ok(f.Cron.Delete(f.ctx, id))
	require.ErrorIs(t, f.Cron.Delete(f.ctx, id), queueflow.ErrNotFound)
}

func TestSchedulesAreListedAcrossPages(t *testing.T) {
	f := setup(t)
	var want, got []string
	for i := range 101 {
		id, err := f.Cron.Create(f.ctx, yearly(fmt.Sprint(i)))
		f.ok(err)
		want = append(want, id)
	}
	for _, schedule := range collect(f, f.Cron.List(f.ctx, queueflow.OldestFirst)) {
		got = append(got, schedule.ID)
	}
	require.Equal(t, want, got)
}

func TestBadSchedulesAreRefused(t *testing.T) {
	f := setup(t)
	impossible, unencodable := yearly("impossible"), yearly("unencodable")
	impossible.Expr, unencodable.Job.Payload = "0 0 30 2 *", make(chan int)
	for _, spec := range []queueflow.ScheduleSpec{yearly(""), yearly(".."), yearly("\xff"), impossible, unencodable} {
		_, err := f.Cron.Put(f.ctx, spec)
		require.ErrorIs(t, err, queueflow.ErrInvalid, spec.Name)
		_, err = f.Cron.Create(f.ctx, spec)
		require.ErrorIs(t, err, queueflow.ErrInvalid, spec.Name)
	}
}

func TestCronPageShowsAnExampleThatRuns(t *testing.T) {
	f := setupSerial(t)
	t.Setenv("QUEUEFLOW_SERVER_URL", f.server.URL)
	t.Setenv("QUEUEFLOW_TOKEN", harness.AcmeToken)
	require.Equal(t, "Monday 00:00 UTC\n", stdoutOf(f, ExampleSchedules_Put))

	_, block, found := strings.Cut(readFile(t, "../../docs/cron.md"), "```go")
	require.True(t, found)
	block, _, _ = strings.Cut(block, "```")
	require.Contains(t, strings.ReplaceAll(readFile(t, "example_cron_test.go"), "\n\t", "\n"), block)
}
