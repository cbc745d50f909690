package faults

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// session is the test's own connection to a server's database.
type session struct {
	t    *testing.T
	conn *pgx.Conn
}

func connect(t *testing.T, databaseURL string) session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return session{t, conn}
}

func (s session) exec(sql string) {
	s.t.Helper()
	_, err := s.conn.Exec(context.Background(), sql)
	require.NoError(s.t, err)
}

// backends counts the other connections to the database that meet a condition
// on pg_stat_activity.
func (s session) backends(condition string) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.conn.QueryRow(s.t.Context(), `
		SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
			AND (`+condition+`)`).Scan(&n))
	return n
}

// terminate disconnects the backends that meet the condition.
func (s session) terminate(condition string) {
	s.t.Helper()
	s.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND (` + condition + `)`)
}

func (s session) await(what, condition string) {
	s.t.Helper()
	wire.Eventually(s.t, what, func() bool { return s.backends(condition) > 0 })
}
