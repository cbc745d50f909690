package access

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// Every route is called well, badly, and with the schema broken under it, which is when most is logged.
func TestNoSecretOrPayloadReachesLogsMetricsOrErrors(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	server := harness.Start(t, databaseURL, "--log-level=debug", "--janitor-interval-secs=0.05")
	e, routes := newEstate(t, server), routesOf(t, server)

	var told strings.Builder
	callAll := func() {
		for _, r := range routes {
			caller := map[audience]wire.Client{tenants: e.Tenant, workers: e.Worker, anyone: e.Tenant}[r.audience()]
			if reply := e.call(t, caller, r); reply.status >= http.StatusBadRequest {
				told.WriteString(reply.body)
			}
			if r.method == http.MethodGet {
				continue
			}
			for _, body := range []any{
				wire.Verbatim(`{"payload": {"a": "` + private), wire.Verbatim(`{"payload": {"a": ` + private + `}}`),
				M{"payload": private, "result": private, "task_name": "a"}, e.Job(M{"payload": M{"a": private}, "run_at": 7}),
				e.Job(M{"payload": M{"a": private}}),
			} {
				if reply := caller.Send(r.method, e.path(t, r.template), body); reply.Status >= http.StatusBadRequest {
					told.Write(reply.Body)
				}
			}
		}
		metrics, err := wire.Client{URL: server.MetricsURL}.Fetch("/metrics")
		require.NoError(t, err)
		told.Write(metrics.Body)
	}
	callAll()

	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	// PostgreSQL quotes the whole row in the detail of this error.
	_, err = conn.Exec(t.Context(), `ALTER TABLE queueflow.jobs ADD CHECK (false) NOT VALID`)
	require.NoError(t, err)
	callAll()

	require.Contains(t, server.Logs(), "request failed")
	require.Contains(t, told.String(), "queueflow_store_up")
	secrets := []string{private, e.Tenant.Token, e.lease.Token, harness.WorkerToken, harness.JWTSecret, harness.AcmeToken}
	database, err := url.Parse(databaseURL)
	require.NoError(t, err)
	if password, _ := database.User.Password(); len(password) > len("postgres") {
		secrets = append(secrets, password)
	}
	for _, secret := range secrets {
		require.NotContains(t, server.Logs()+server.Stdout()+told.String(), secret)
	}
}
