//go:build deployment && linux

package pooler

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestContractHoldsAndNoConnectionIsLeftListening(t *testing.T) {
	pooledURL := startPgBouncer(t, testdb.New(t))
	server := harness.Start(t, pooledURL, "--demo")
	harness.RunContract(t, server.URL)

	require.Contains(t, server.Logs(), "a pooler cannot LISTEN")
	require.Empty(t, subscriptions(t, pooledURL))
}

// This is the harm that the server avoids, and the proof that the test above would see it.
func TestListenOutlivesItsClient(t *testing.T) {
	pooledURL := startPgBouncer(t, testdb.New(t))
	conn, err := pgx.Connect(t.Context(), pooledURL)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `LISTEN stray`)
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))

	require.Equal(t, []string{"stray"}, subscriptions(t, pooledURL))
}

// subscriptions returns the channels that the pooler's connections to
// PostgreSQL listen on. Only a connection itself can tell, so it holds them all at once.
func subscriptions(t *testing.T, pooledURL string) (all []string) {
	t.Helper()
	for range poolSize {
		conn, err := pgx.Connect(t.Context(), pooledURL)
		require.NoError(t, err)
		defer conn.Close(t.Context())
		tx, err := conn.Begin(t.Context())
		require.NoError(t, err)
		rows, _ := tx.Query(t.Context(), `SELECT pg_listening_channels()`)
		all, err = pgx.AppendRows(all, rows, pgx.RowTo[string])
		require.NoError(t, err)
	}
	return all
}
