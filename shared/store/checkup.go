package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// DaemonInterval is how often a daemon calls MarkDaemon.
	DaemonInterval = 5 * time.Second
	// A daemon that misses three marks is gone.
	daemonSilence = 3 * DaemonInterval
	// A snapshot held for longer than this lets dead rows pile up.
	longHold = 5 * time.Minute
)

// Checkup is what an operator asks first.
type Checkup struct {
	At            time.Time // by the database's clock
	ServerVersion string
	// Unsafe names the settings under which a crash can lose a commit.
	Unsafe                      []string
	Connections, MaxConnections int
	DaemonSeenAt                *time.Time // nil: never
	// Holders keep vacuum from removing rows, the furthest behind first.
	Holders []Holder
}

// Holder is something that still needs old rows.
type Holder struct {
	Kind string // "transaction", "standby", "prepared transaction" or "replication slot"
	Name string // enough to find it; for operators, not tenants
	// Since is nil if PostgreSQL does not know it, or does not tell our role.
	Since        *time.Time
	Transactions int64 // how far behind it is
}

// DaemonRunning reports whether any daemon is at work.
func (c *Checkup) DaemonRunning() bool {
	return c.DaemonSeenAt != nil && c.At.Sub(*c.DaemonSeenAt) < daemonSilence
}

// LongHolder returns the first Holder that has been holding back vacuum for long enough to matter, or nil.
func (c *Checkup) LongHolder() *Holder {
	const manyTransactions = 100_000
	for i, h := range c.Holders {
		if h.Since != nil && c.At.Sub(*h.Since) > longHold || h.Since == nil && h.Transactions > manyTransactions {
			return &c.Holders[i]
		}
	}
	return nil
}

const checkupSQL = `
SELECT clock_timestamp(), current_setting('server_version'),
       ARRAY(SELECT name FROM unnest('{fsync,synchronous_commit}'::text[]) name WHERE current_setting(name) = 'off'),
       (SELECT sum(numbackends) FROM pg_stat_database), current_setting('max_connections')::integer,
       (SELECT seen_at FROM queueflow.presence WHERE role = 'daemons')`

// A running vacuum shows a snapshot, but other vacuums ignore it.
const holdersSQL = `
SELECT * FROM (
	SELECT CASE WHEN datname IS NULL THEN 'standby' ELSE 'transaction' END,
	       concat_ws(', ', 'pid ' || pid, 'role ' || usename, nullif(application_name, ''), state),
	       xact_start, greatest(age(backend_xmin), age(backend_xid))::bigint AS behind
	FROM pg_stat_activity
	WHERE coalesce(datname = current_database(), true) AND pid <> pg_backend_pid()
	  AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
	UNION ALL
	SELECT 'prepared transaction', gid, prepared, age(transaction) FROM pg_prepared_xacts WHERE database = current_database()
	UNION ALL
	SELECT 'replication slot', slot_name, NULL, age(xmin) FROM pg_replication_slots
) holders WHERE behind IS NOT NULL ORDER BY behind DESC, xact_start LIMIT 5`

var scanHolder = pgx.RowToStructByPos[Holder]

// Checkup looks at the database and the daemons.
func (s *Store) Checkup(ctx context.Context) (c Checkup, err error) {
	err = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(checkupSQL).QueryRow(into(&c.At, &c.ServerVersion, &c.Unsafe, &c.Connections, &c.MaxConnections, &c.DaemonSeenAt))
		b.Queue(holdersSQL).Query(collect(&c.Holders, scanHolder))
	})
	return c, err
}
