// Package store is the only package that runs queries.
//
// Nearly every operation is one batch of statements: one round trip and one commit. Steps that
// move jobs between places are SQL functions, in the migrations; the rest of the SQL stands next
// to its caller. Locks are taken in one order: workflow, queue, keys sorted, jobs by id.
package store

import (
	"cmp"
	"context"
	"time"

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
	pool     *pool
	activity *metrics.Activity

	enqueues                                group[*insertion]
	reports                                 group[*settlement]
	exchanges                               exchangeGroups
	creations                               group[*NewWorkflow]
	pings                                   group[struct{}]
	accessLookups                           group[*accessLookup]
	waitlists                               waitlists
	cursors                                 cursors
	jobWatchers, flowWatchers, feedWatchers watchers
	pollMarks                               pollMarks
	notifier                                notifier
}

// Open makes a Store. It connects on first use.
func Open(ctx context.Context, opts Options) (*Store, error) {
	pool, err := openPool(ctx, opts.URL, cmp.Or(opts.MaxConns, 10))
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool, activity: opts.Activity}
	if s.activity == nil {
		s.activity = metrics.NewActivity(nil)
	}
	s.enqueues.commit = s.insert
	s.reports.commit, s.exchanges.commit = s.settle, s.commitExchanges
	s.exchanges.groups = map[claimTerms]*exchangeGroup{}
	s.creations.commit = s.createWorkflows
	s.accessLookups.commit, s.pings.commit = s.lookUpAccess, s.ping
	s.pollMarks.renewals.Interval = pollMarkInterval
	s.waitlists.init(s.promising)
	s.jobWatchers.probe, s.flowWatchers.probe, s.feedWatchers.probe = s.statuses, s.progressVersions, s.feedVersions
	s.notifier.init(s.notify, opts.Freezes)
	return s, nil
}

// Close waits for running queries and closes all connections.
func (s *Store) Close() {
	s.Flush()
	s.pool.Close()
}

// Behind reports whether work is queuing for longer than it should, so that more had better be refused.
func (s *Store) Behind() bool {
	return s.pool.overdue.Load() > 0 || s.enqueues.overdue() || s.creations.overdue()
}

// Ping checks that the database answers. Any number of callers use one connection between them.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	return s.pings.do(urgent(ctx), struct{}{}, 1, 0)
}

func (s *Store) ping(ctx context.Context, _ time.Duration, _ []struct{}) error {
	return s.withConn(ctx, func(conn *pgxpool.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, acquireTimeout)
		defer cancel()
		return conn.Ping(ctx)
	})
}
