package store

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// meter counts the work of a store's batches, in units that do not depend on the machine's speed.
type meter struct {
	on                     atomic.Bool
	pages, trips, maxPages atomic.Int64
}

const pagesSQL = `SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::bigint FROM pg_class WHERE relnamespace = 'queueflow'::regnamespace`

// TraceBatchStart brackets the batch with readings of the connection's own page counters.
func (m *meter) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	batch := data.Batch
	if !m.on.Load() || strings.Contains(batch.QueuedQueries[max(0, batch.Len()-2)].SQL, "pg_notify") {
		return ctx
	}
	m.trips.Add(1)
	work := batch.QueuedQueries
	batch.QueuedQueries = nil
	var before, after int64
	batch.Queue(pagesSQL).QueryRow(into(&before))
	batch.QueuedQueries = append(batch.QueuedQueries, work...)
	batch.Queue(pagesSQL).QueryRow(func(row pgx.Row) error {
		err := row.Scan(&after)
		m.pages.Add(max(0, after-before)) // a commit in between may reset the counters
		m.maxPages.Store(max(m.maxPages.Load(), after-before))
		return err
	})
	return ctx
}

func (*meter) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*meter) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}
func (*meter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*meter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

// metered is a bench whose one connection keeps its plans, and whose tables only the test vacuums.
type metered struct {
	*bench
	meter *meter
}

func newMetered(t *testing.T, tweaks ...func(*pgx.ConnConfig)) metered {
	m := metered{newBench(t), new(meter)}
	config := m.pool.Config()
	config.MaxConns, config.ConnConfig.Tracer = 1, m.meter
	for _, tweak := range tweaks {
		tweak(config.ConnConfig)
	}
	m.pool.Close()
	m.pool.Pool = must(pgxpool.NewWithConfig(m.ctx, config))
	m.sql(`DO $$ DECLARE t regclass; BEGIN
		FOR t IN SELECT oid FROM pg_class WHERE relnamespace = 'queueflow'::regnamespace AND relkind = 'r' LOOP
			EXECUTE format('ALTER TABLE %s SET (autovacuum_enabled = false)', t);
		END LOOP; END $$`)
	return m
}

type cost struct{ pages, trips, maxPages int64 }

func (m metered) cost(work func()) cost {
	m.meter.on.Store(true)
	work()
	m.meter.on.Store(false)
	return cost{m.meter.pages.Swap(0), m.meter.trips.Swap(0), m.meter.maxPages.Swap(0)}
}

// vacuum waits out other tests' transactions, which can hold back the horizon for a moment.
func (m metered) vacuum() {
	xid := m.number(`SELECT txid_current()`)
	m.eventually("older transactions have ended", func() bool {
		return m.number(`SELECT txid_snapshot_xmin(txid_current_snapshot())`) > xid
	})
	m.sql(`VACUUM (INDEX_CLEANUP on)`)
}

// settledCosts says what each read costs once the janitor has been and its plan is made.
func (m metered) settledCosts(reads map[string]func()) map[string]cost {
	m.ok(m.RollUpCounts(m.ctx))
	m.vacuum()
	costs := map[string]cost{}
	for name, read := range reads {
		read()
		costs[name] = m.cost(read)
	}
	return costs
}

// requireFlat allows for deeper indexes, but not for a walk.
func requireFlat(t *testing.T, small, large cost, what string) {
	t.Helper()
	require.Positive(t, small.pages, what)
	require.LessOrEqual(t, large.pages, 3*small.pages+40, "%s read %d pages when small", what, small.pages)
}
