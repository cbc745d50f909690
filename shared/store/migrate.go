package store

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/queueflow/queueflow/migrations"
)

const (
	// migrationLock is an arbitrary advisory lock id: "queueflo" in ASCII.
	migrationLock    = 0x7175657565666c6f
	oldestPostgreSQL = 13
	maxMigrateTries  = 20
)

// Migrate brings the schema up to date. Any number of processes may call it at once.
func (s *Store) Migrate(ctx context.Context) error {
	scripts, err := migrations.Scripts()
	if err != nil {
		return err
	}
	return s.migrate(ctx, scripts)
}

func (s *Store) migrate(ctx context.Context, scripts []string) error {
	return s.withConn(ctx, func(conn *pgxpool.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: beginSQL}, func(tx pgx.Tx) error {
			// A process that freezes here must not keep its locks for ever.
			if _, err := tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), pg_advisory_xact_lock($1)`,
				int64(migrationLock)); err != nil {
				return err
			}
			version, err := schemaVersion(ctx, tx, len(scripts))
			if err != nil || version >= len(scripts) {
				return err
			}
			return applyPatiently(ctx, tx, scripts, version)
		})
	})
}

// applyPatiently lets go of its tables between tries, so that work goes on. It keeps the migration
// lock, or the next process would take them at once.
func applyPatiently(ctx context.Context, tx pgx.Tx, scripts []string, version int) error {
	for try := 1; ; try++ {
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error { return apply(ctx, savepoint, scripts, version) })
		if code := sqlState(err); code != codeLockTimeout && code != codeDeadlock || try == maxMigrateTries {
			return err
		}
		slog.Warn("a migration is waiting for a table that is in use", "try", try)
		if _, err := tx.Exec(ctx, `SELECT pg_sleep(1)`); err != nil {
			return err
		}
	}
}

// apply runs the scripts that follow version.
func apply(ctx context.Context, tx pgx.Tx, scripts []string, version int) error {
	// A migration that queues for a table's lock blocks all who come after it, so it must not queue long.
	// The schema may exist already: a role that cannot create one can still be given one.
	_, err := tx.Exec(ctx, `
		SET LOCAL lock_timeout = '2s';
		DO $$ BEGIN IF to_regnamespace('queueflow') IS NULL THEN CREATE SCHEMA queueflow; END IF; END $$;
		CREATE TABLE IF NOT EXISTS queueflow.migrations (
			version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now(), compatible_from integer)`)
	if err != nil {
		return err
	}
	for _, script := range scripts[version:] {
		version++
		// The row comes first, so that the script can set compatible_from.
		if _, err := tx.Exec(ctx, `INSERT INTO queueflow.migrations (version) VALUES ($1)`, version); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, script); err != nil {
			return fmt.Errorf("migration %d: %w", version, err)
		}
		slog.Info("migrating", "version", version)
	}
	return nil
}

// CheckSchema refuses a database that this binary cannot serve.
func (s *Store) CheckSchema(ctx context.Context) error {
	scripts, err := migrations.Scripts()
	if err != nil {
		return err
	}
	return s.withConn(ctx, func(conn *pgxpool.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			version, err := schemaVersion(ctx, tx, len(scripts))
			if err == nil && version < len(scripts) {
				return fmt.Errorf("the database has schema version %d and this binary needs %d: migrate it first", version, len(scripts))
			}
			return err
		})
	})
}

// schemaVersion is 0 for an empty database. It refuses one that no migration could make usable.
// A version above known will do if each later migration says that it is compatible.
func schemaVersion(ctx context.Context, tx pgx.Tx, known int) (version int, err error) {
	var major int
	var encoding string
	var migrated bool
	// A plain query of the catalog sees a table that was made while we waited for the lock.
	err = tx.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding'),
		       EXISTS (SELECT FROM pg_tables WHERE schemaname = 'queueflow' AND tablename = 'migrations')`,
	).Scan(&major, &encoding, &migrated)
	switch {
	case err != nil:
		return 0, err
	case major < oldestPostgreSQL:
		return 0, fmt.Errorf("the database is PostgreSQL %d; QueueFlow needs %d or later", major, oldestPostgreSQL)
	case encoding != "UTF8":
		return 0, fmt.Errorf("the database's encoding is %s; QueueFlow needs UTF8", encoding)
	case !migrated:
		return 0, nil
	}
	var needed int
	err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0), coalesce(max(coalesce(compatible_from, version)), 0) FROM queueflow.migrations`).
		Scan(&version, &needed)
	if err == nil && needed > known {
		err = fmt.Errorf("the database has schema version %d, which needs a binary that knows version %d; this one knows only up to %d: upgrade QueueFlow",
			version, needed, known)
	}
	return version, err
}
