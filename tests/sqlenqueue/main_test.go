// Package sqlenqueue_test checks queueflow.enqueue against a real server on the same database.
package sqlenqueue_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type scene struct {
	*testing.T
	databaseURL string
	server      *harness.Server
}

func newScene(t *testing.T, flags ...string) scene {
	t.Parallel()
	databaseURL := testdb.New(t)
	return scene{t, databaseURL, harness.Start(t, databaseURL, flags...)}
}

func (s scene) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.Context(), s.databaseURL)
	require.NoError(s, err)
	s.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func (s scene) exec(conn *pgx.Conn, sql string) {
	_, err := conn.Exec(s.Context(), sql)
	require.NoError(s, err)
}

func (s scene) enqueue(conn *pgx.Conn, tenant, task, payload, options string) (id string, err error) {
	err = conn.QueryRow(s.Context(), `SELECT queueflow.enqueue($1, $2, $3::text::json, $4::text::jsonb)::text`, tenant, task, payload, options).Scan(&id)
	return id, err
}

func (s scene) mustEnqueue(conn *pgx.Conn, options string) string {
	id, err := s.enqueue(conn, harness.Acme, "t", `{}`, options)
	require.NoError(s, err)
	return id
}

// call returns the status, and the reply with its numbers as they were written.
func (s scene) call(method, path, body string) (status int, reply map[string]any) {
	request, err := http.NewRequestWithContext(s.Context(), method, s.server.URL+"/api/v1"+path, strings.NewReader(body))
	require.NoError(s, err)
	request.Header.Set("Authorization", "Bearer "+harness.AcmeToken)
	if strings.HasSuffix(path, "/lease") {
		request.Header.Set("Authorization", "Bearer "+harness.WorkerToken)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	require.NoError(s, decoder.Decode(&reply))
	return response.StatusCode, reply
}

func (s scene) ok(method, path, body string) map[string]any {
	status, reply := s.call(method, path, body)
	require.Less(s, status, 300, reply)
	return reply
}

func (s scene) lease(queue, body string) (ids []string) {
	for _, lease := range s.ok("POST", "/queues/"+queue+"/lease", body)["jobs"].([]any) {
		ids = append(ids, lease.(map[string]any)["job"].(map[string]any)["id"].(string))
	}
	return ids
}
