package harness

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// Session is a test's own connection to a database. Its methods end the test if they fail.
type Session struct {
	Conn *pgx.Conn
	t    testing.TB
}

// Connect opens a session that lasts as long as the test.
func Connect(t testing.TB, databaseURL string) Session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return Session{conn, t}
}

// Exec runs a statement, or several if there are no arguments.
func (s Session) Exec(sql string, args ...any) {
	s.t.Helper()
	_, err := s.Conn.Exec(context.Background(), sql, args...)
	require.NoError(s.t, err)
}

// Number runs a query that gives one integer.
func (s Session) Number(sql string) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.Conn.QueryRow(s.t.Context(), sql).Scan(&n))
	return n
}

// Backends counts the other connections to the database that meet a condition
// on pg_stat_activity.
func (s Session) Backends(condition string) int {
	s.t.Helper()
	return s.Number(`
		SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
			AND (` + condition + `)`)
}

// Terminate disconnects the backends that meet the condition.
func (s Session) Terminate(condition string) {
	s.t.Helper()
	s.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND (` + condition + `)`)
}

// Await waits for a backend to meet the condition.
func (s Session) Await(what, condition string) {
	s.t.Helper()
	wire.Eventually(s.t, what, func() bool { return s.Backends(condition) > 0 })
}
