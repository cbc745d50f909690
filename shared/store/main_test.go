package store

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/testdb"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	code := testdb.Main(m)
	// A container's reaper keeps a connection open until the process exits.
	reaper := goleak.IgnoreAnyFunction("github.com/testcontainers/testcontainers-go.(*Reaper).connect.func1")
	if err := goleak.Find(reaper); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

const acme, mail = "acme", "mail"

// bench is a migrated database with a store on it, and shorthands that fail the test on an error.
// When the test ends it checks the invariants.
type bench struct {
	*Store
	t   require.TestingT
	ctx context.Context
	url string
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := openBench(t, testdb.New(t))
	require.NoError(t, b.Migrate(b.ctx))
	t.Cleanup(b.checkInvariants)
	return b
}

// openBench stands for one more process on a database.
func openBench(t *testing.T, url string) *bench {
	s, err := Open(t.Context(), Options{URL: url})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return &bench{Store: s, t: t, ctx: context.Background(), url: url}
}

func (b *bench) ok(err error) { require.NoError(b.t, err) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *bench) sql(sql string, args ...any) {
	_, err := b.pool.Exec(b.ctx, sql, args...)
	b.ok(err)
}

func (b *bench) number(sql string, args ...any) (n int) {
	b.ok(b.pool.QueryRow(b.ctx, sql, args...).Scan(&n))
	return n
}

// begin opens someone else's transaction.
func (b *bench) begin(t *testing.T, opts pgx.TxOptions) pgx.Tx {
	conn := must(pgx.Connect(b.ctx, b.url))
	t.Cleanup(func() { conn.Close(b.ctx) })
	return must(conn.BeginTx(b.ctx, opts))
}

type option func(*job.Draft)

func of(tenant string) option      { return func(d *job.Draft) { d.Tenant = tenant } }
func on(queue string) option       { return func(d *job.Draft) { d.Queue = queue } }
func task(name string) option      { return func(d *job.Draft) { d.Task = name } }
func priority(p int32) option      { return func(d *job.Draft) { d.Priority = p } }
func keyed(key string) option      { return func(d *job.Draft) { d.IdempotencyKey = key } }
func after(d time.Duration) option { return func(j *job.Draft) { j.RunAt = new(time.Now().Add(d)) } }

// retries allows n retries, with no delay.
func retries(n int32) option {
	return func(d *job.Draft) { d.Settings.MaxRetries, d.Settings.RetryDelaySecs = &n, new(int32) }
}

func draft(opts ...option) job.Draft {
	d := job.Draft{Tenant: acme, Queue: mail, Task: "send", Payload: job.Object(`{"to":"user@example.com"}`)}
	for _, opt := range opts {
		opt(&d)
	}
	return d
}

func (b *bench) enqueue(opts ...option) job.ID {
	results, err := b.Enqueue(b.ctx, []job.Draft{draft(opts...)})
	b.ok(err)
	return results[0].ID
}

const fillBatch = 5000

func (b *bench) fill(n int, opts ...option) {
	for drafts := range slices.Chunk(slices.Repeat([]job.Draft{draft(opts...)}, n), fillBatch) {
		_, err := b.Enqueue(b.ctx, drafts)
		b.ok(err)
	}
}

func (b *bench) claim(n int) []job.Lease {
	_, leases, err := b.Exchange(b.ctx, nil, Claim{Queue: mail, MaxJobs: n, LeaseSecs: 30})
	b.ok(err)
	return leases
}

func reportsOf(action job.Action, leases ...job.Lease) []*job.Report {
	reports := make([]*job.Report, len(leases))
	for i, l := range leases {
		reports[i] = &job.Report{
			JobID: l.Job.ID.String(), LeaseToken: l.Token.String(), Action: action,
			Failure: job.Failure{Error: new("boom")}, Extension: job.Extension{ExtendSecs: new(30)},
		}
	}
	return reports
}

func (b *bench) report(action job.Action, leases ...job.Lease) {
	verdicts, err := b.Report(b.ctx, reportsOf(action, leases...))
	b.ok(err)
	for _, v := range verdicts {
		b.ok(v.Err)
	}
}

// drain reports on every job that can be claimed, and returns how many there were.
func (b *bench) drain(action job.Action) (n int) {
	for leases := b.claim(1000); len(leases) > 0; leases = b.claim(1000) {
		b.report(action, leases...)
		n += len(leases)
	}
	return n
}

func (b *bench) get(id job.ID) job.Job {
	var tenant string
	b.ok(b.pool.QueryRow(b.ctx, `SELECT tenant FROM queueflow.jobs WHERE id = $1`, uuidOf(id)).Scan(&tenant))
	j, err := b.Job(b.ctx, tenant, id)
	b.ok(err)
	return j
}

// expireLeases makes every lease run out, with handlers that have been up all along.
func (b *bench) expireLeases() {
	b.sql(`UPDATE queueflow.leases SET expires_at = now() - interval '1 second', term_secs = 0`)
	b.sql(`UPDATE queueflow.leased_bundles SET expires_at = now() - interval '1 second', term_secs = 0`)
	b.sql(`DELETE FROM queueflow.presence`)
	b.ok(b.MarkPresent(b.ctx))
	b.sql(`UPDATE queueflow.presence SET since = now() - interval '1 day'`)
}

func idsOf(leases []job.Lease) []job.ID {
	var ids []job.ID
	for _, l := range leases {
		ids = append(ids, l.Job.ID)
	}
	return ids
}

func (b *bench) eventually(what string, done func() bool) {
	require.Eventually(b.t, done, time.Minute, 5*time.Millisecond, what)
}
