//go:build deployment

package lambda

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestWakeUpIsSentBeforeTheReply(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	conn := connect(t, s.databaseURL)
	_, err := conn.Exec(t.Context(), `LISTEN queueflow`)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), wire.Patience)
	defer cancel()

	// Notifications arrive in the order of their commits, so a late one would follow the marker.
	for _, q.Name = range []string{"cold", "warm", "warmer"} {
		q.Enqueue(t)
		_, err := conn.Exec(ctx, `NOTIFY queueflow, 'test marker'`)
		require.NoError(t, err)
		for _, want := range []string{q.Name, "marker"} {
			notification, err := conn.WaitForNotification(ctx)
			require.NoError(t, err)
			_, queue, _ := strings.Cut(notification.Payload, " ")
			require.Equal(t, want, queue)
		}
	}
}

func TestConnectionsKilledWhileFrozenAreReplaced(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	first := q.Enqueue(t)

	const theirs = ` FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'queueflow'`
	killed, err := connect(t, s.databaseURL).Exec(t.Context(), `SELECT pg_terminate_backend(pid)`+theirs)
	require.NoError(t, err)
	require.NotZero(t, killed.RowsAffected())
	s.await(t, "the connections are gone", `SELECT count(*) = 0`+theirs)
	time.Sleep(time.Second) // The pool trusts a connection that it used more recently.

	second := q.Enqueue(t)
	require.Equal(t, []string{first, second}, q.Take(t, 10).IDs())
}
