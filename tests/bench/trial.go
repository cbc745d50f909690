package main

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

const (
	queue = "default"
	task  = "noop"

	statsInterval = 5 * time.Millisecond
)

// payload is about 100 bytes of JSON.
type payload struct {
	N    int    `json:"n"`
	To   string `json:"to"`
	Body string `json:"body"`
}

var body = strings.Repeat("x", 56)

func newJob(n int) queueflow.JobSpec {
	return queueflow.JobSpec{Task: task, Payload: payload{N: n, To: "user@example.com", Body: body}}
}

// trial is one run of a workload.
type trial struct {
	rig         rig
	jobs        int
	settings    settings
	server      *harness.Process
	client      *queueflow.Client
	clients     []*queueflow.Client // all that are open
	clientPID   int                 // of the process that produces and works
	databaseURL string
	db          *pgx.Conn
	judge       func(payload) error // how a job ends, if the workload has a say
	handledAt   []time.Time         // by job number, if the workload makes room for it
}

// connect returns a client that lasts as long as the server.
func (t *trial) connect(token string) (*queueflow.Client, error) {
	client, err := queueflow.New(queueflow.Options{URL: t.server.URL, Token: token, WorkerToken: harness.WorkerToken})
	if err == nil {
		t.clients = append(t.clients, client)
	}
	return client, err
}

// goal says whether the store has committed all that a workload waits for.
type goal func(queueflow.Stats) bool

func jobsCompleted(want int) goal {
	return func(stats queueflow.Stats) bool { return stats.JobsCompleted >= want }
}

func (t *trial) awaitCompleted(ctx context.Context, jobs int) error {
	return t.await(ctx, jobsCompleted(jobs))
}

func (t *trial) await(ctx context.Context, reached goal) error {
	for {
		stats, err := t.client.Stats(ctx)
		if err != nil || reached(stats) {
			return err
		}
		time.Sleep(statsInterval)
	}
}

// awaitSQL waits for a condition, where one tenant's stats would not show it.
func (t *trial) awaitSQL(ctx context.Context, condition string, args ...any) error {
	for {
		var holds bool
		if err := t.db.QueryRow(ctx, "SELECT ("+condition+") IS TRUE", args...).Scan(&holds); err != nil || holds {
			return err
		}
		time.Sleep(4 * statsInterval)
	}
}

// census is the number of jobs in each status.
type census map[queueflow.Status]int

// verify counts the stored rows, rather than trust the server's own totals.
func (t *trial) verify(ctx context.Context, want census) error {
	var (
		got    = census{}
		status queueflow.Status
		count  int
	)
	rows, _ := t.db.Query(ctx, "SELECT status, count(*) FROM queueflow.job_status GROUP BY status")
	if _, err := pgx.ForEachRow(rows, []any{&status, &count}, func() error {
		got[status] = count
		return nil
	}); err != nil {
		return err
	}
	maps.DeleteFunc(want, func(_ queueflow.Status, count int) bool { return count == 0 })
	if !maps.Equal(got, want) {
		return fmt.Errorf("the store holds %v, want %v", got, want)
	}
	return nil
}
