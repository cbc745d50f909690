package sqlenqueue_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

// Some functions take a claim's locks and read no table, so table privileges would not stop them.
func TestOnlyTheViewsFunctionsArePublic(t *testing.T) {
	s := newScene(t)
	var public []string
	require.NoError(t, s.connect().QueryRow(t.Context(), `
		SELECT array_agg(proname::text ORDER BY proname) FROM pg_proc
		WHERE pronamespace = 'queueflow'::regnamespace AND has_function_privilege('public', oid, 'EXECUTE')`).Scan(&public))
	require.Equal(t, []string{"at_slot", "bare_size", "full_config", "has_slot", "holds", "reply_size", "result_at", "slot_of", "waiting_status"}, public)
}

func TestAMemberHasItsGroupsTenantsAndCanReadTheView(t *testing.T) {
	s := newScene(t)
	conn, suffix := s.connect(), strings.ToLower(rand.Text())
	// The roles go when the connection closes, since this is never committed.
	s.exec(conn, strings.NewReplacer("shops", "shops_"+suffix, "clerk", "clerk_"+suffix).Replace(`
		BEGIN;
		CREATE ROLE shops; CREATE ROLE clerk IN ROLE shops;
		GRANT USAGE ON SCHEMA queueflow TO shops;
		GRANT EXECUTE ON FUNCTION queueflow.enqueue TO shops;
		GRANT SELECT ON queueflow.job_status TO shops;
		INSERT INTO queueflow.enqueue_grants VALUES ('shops', 'acme');
		SET ROLE clerk`))

	id := s.mustEnqueue(conn, `{}`)
	var row map[string]any
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT to_json(j) FROM queueflow.job_status j`).Scan(&row))
	require.Equal(t, []any{id, "pending"}, []any{row["id"], row["status"]})

	_, err := s.enqueue(conn, harness.Globex, "t", `{}`, `{}`)
	require.ErrorContains(t, err, "may not enqueue")
}
