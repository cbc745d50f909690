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
	for try := 1; ; try++ {
		err := s.withConn(ctx, func(conn *pgxpool.Conn) error {
			return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: beginSQL}, func(tx pgx.Tx) error { return migrate(ctx, tx, scripts) })
		})
		if sqlState(err) != codeLockTimeout || try == maxMigrateTries {
			return err
		}
		slog.Warn("a migration is waiting for a table that is in use", "try", try)
	}
}

func migrate(ctx context.Context, tx pgx.Tx, scripts []string) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
		return err
	}
	version, err := schemaVersion(ctx, tx, len(scripts))
	if err != nil || version == len(scripts) {
		return err
	}
	// A migration that queues for a table's lock blocks all who come after it, so it must not queue long.
	// The schema may exist already: a role that cannot create one can still be given one.
	_, err = tx.Exec(ctx, `
		SET LOCAL lock_timeout = '2s';
		DO $$ BEGIN IF to_regnamespace('queueflow') IS NULL THEN CREATE SCHEMA queueflow; END IF; END $$;
		CREATE TABLE IF NOT EXISTS queueflow.migrations (
			version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
	for ; err == nil && version < len(scripts); version++ {
		if _, err := tx.Exec(ctx, scripts[version]); err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
		slog.Info("migrating", "version", version+1)
		_, err = tx.Exec(ctx, `INSERT INTO queueflow.migrations (version) VALUES ($1)`, version+1)
	}
	return err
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
	err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM queueflow.migrations`).Scan(&version)
	if err == nil && version > known {
		err = fmt.Errorf("the database has schema version %d, but this binary knows only up to %d: upgrade QueueFlow", version, known)
	}
	return version, err
}
