// Package store is the only package that runs queries.
//
// Nearly every operation is one batch of statements: one round trip and one commit. Steps that
// move jobs between places are SQL functions, in the migrations; the rest of the SQL stands next
// to its caller. Locks are taken in one order: workflow, queue, keys sorted, jobs by id.
package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/queueflow/queueflow/shared/metrics"
)

// Options configure a Store.
type Options struct {
	URL      string
	MaxConns int32             // default 10
	Activity *metrics.Activity // default: counted, but not exported
	// Freezes says that the process stops after each reply. Wake-ups then wait for Flush.
	Freezes bool
}

// Store is QueueFlow's database. It is safe for concurrent use, and any number of processes may
// share one database.
type Store struct {
	pool     *pgxpool.Pool
	activity *metrics.Activity

	enqueues                             group[*insertion]
	reports                              group[*settlement]
	creations                            group[*NewWorkflow]
	keyLookups                           group[*keyLookup]
	lines                                lines
	cursors                              cursors
	watchers, flowWatchers, feedWatchers watchers
	pollMarks                            pollMarks
	notifier                             notifier
}

// Open makes a Store. It connects on first use.
func Open(ctx context.Context, opts Options) (*Store, error) {
	config, err := pgxpool.ParseConfig(opts.URL)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	config.MaxConns = cmp.Or(opts.MaxConns, 10)
	config.PingTimeout = time.Second
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, acquireTimeout)
	params := config.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "queueflow")
	params["client_encoding"] = "UTF8"
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}

	s := &Store{pool: pool, activity: opts.Activity}
	if s.activity == nil {
		s.activity = metrics.NewActivity(nil)
	}
	s.enqueues.commit = s.insert
	s.reports.commit = s.settle
	s.creations.commit = s.createWorkflows
	s.keyLookups.commit = s.lookUpKeys
	s.watchers.probe, s.flowWatchers.probe, s.feedWatchers.probe = s.statuses, s.progressVersions, s.feedVersions
	s.notifier.init(s.notify, opts.Freezes)
	return s, nil
}

// Close waits for running queries and closes all connections.
func (s *Store) Close() {
	s.Flush()
	s.pool.Close()
}

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.withConn(ctx, func(conn *pgxpool.Conn) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), acquireTimeout)
		defer cancel()
		return conn.Ping(ctx)
	})
}
