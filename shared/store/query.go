package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
)

// query runs one statement and returns its rows.
func query[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	var out []T
	err := s.run(ctx, func(b *pgx.Batch) { b.Queue(sql, args...).Query(collect(&out, scan)) })
	return out, err
}

// queryValue runs one statement that gives one value.
func queryValue[T any](ctx context.Context, s *Store, sql string, args ...any) (T, error) {
	var value T
	err := s.run(ctx, func(b *pgx.Batch) { b.Queue(sql, args...).QueryRow(into(&value)) })
	return value, err
}

// exec runs one statement that gives nothing.
func (s *Store) exec(ctx context.Context, sql string, args ...any) error {
	return s.run(ctx, func(b *pgx.Batch) { b.Queue(sql, args...) })
}

// collect is a batch callback that replaces *out with the scanned rows.
func collect[T any](out *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*out, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// into is a batch callback that scans a statement's one row.
func into(dest ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(dest...) }
}

// only returns the one row that a lookup found.
func only[T any](found []T, err error, resource string, id any) (none T, _ error) {
	switch {
	case err != nil:
		return none, err
	case len(found) == 0:
		return none, fault.Missing(resource, id)
	}
	return found[0], nil
}

// owned is only, for a row that must be the tenant's.
func owned[T any](found []T, err error, resource string, id any, isTenants func(T) bool) (none T, _ error) {
	row, err := only(found, err, resource, id)
	if err == nil && !isTenants(row) {
		return none, fault.ErrForbidden
	}
	return row, err
}
