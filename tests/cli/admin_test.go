package cli_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestServeHasTheFlagsAndVariablesOfTheLocalProgram(t *testing.T) {
	s := newShell(t)
	local, err := harness.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	variables := regexp.MustCompile(`\$[A-Z_]+`)
	ours := variables.FindAllString(s.ok("serve", "--help"), -1)
	s.binary = local
	require.NotEmpty(t, ours)
	require.Equal(t, variables.FindAllString(s.ok("--help"), -1), ours)
}

func TestSpecWritesWhatAServerServes(t *testing.T) {
	f := setup(t)
	f.ok("spec")
	f.ok("spec", "--output-dir", "a/b")
	for _, path := range []string{"spec/openapi.json", "a/b/openapi.yaml"} {
		response, err := http.Get(f.server.URL + "/" + filepath.Base(path))
		require.NoError(t, err)
		served, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		written, err := os.ReadFile(filepath.Join(f.dir, path))
		require.NoError(t, err)
		require.Equal(t, string(served), string(written))
	}
	type versioned struct{ Version string }
	require.Equal(t, read[versioned](f.shell, "health"), read[versioned](f.shell, "version"))
	f.prints(`{"tasks": []}`, "tasks")
	require.Contains(t, f.ok("stats"), `"jobs_created": 0`)
}

func TestARevokedKeyStopsWorkingOnEveryServer(t *testing.T) {
	f := setup(t)
	second := serveIn(f.in(t.TempDir()), "--database-url", f.database)
	admin := f.with("DATABASE_URL=" + f.database)
	writer := admin.ok("key", "create", "--tenant", "acme", "--label", "shop")
	reader := admin.ok("key", "create", "--tenant", "acme", "--read-only")
	worker := read[struct {
		ID    int
		Token string
	}](admin, "key", "create", "--worker", "--queue", "mail", "-o", "json")
	admin.fails(2, "only a worker key", "key", "create", "--tenant", "acme", "--queue", "mail")

	second.fails(3, "access denied", "job", "create", "--task", "t", "--token", reader)
	second.fails(3, "", "work", "other", "--worker-token", worker.Token, "--", "true")
	working := second.spawn("work", "mail", "--worker-token", worker.Token, "--", "true")
	for _, server := range []*fixture{f, second} {
		require.Equal(t, "acme", read[queueflow.Job](server.shell, "job", "create", "--task", "t", "--queue", "mail", "--wait", "--token", writer).Tenant)
	}

	require.NotContains(t, admin.fails(2, "by its number", "key", "revoke", writer), writer)
	admin.fails(4, "not found", "key", "revoke", "99")
	admin.ok("key", "revoke", "1")
	admin.ok("key", "revoke", fmt.Sprint(worker.ID))
	for _, server := range []*fixture{f, second} {
		f.eventually("the key is refused", func() bool {
			status, _, _ := server.run("whoami", "--token", writer)
			return status == 3
		})
		server.prints(`{"tenant": "acme", "access": "read_only"}`, "whoami", "--token", reader)
	}
	require.EqualError(t, working.Wait(), "exit status 3")

	listed := admin.ok("key", "list")
	require.Equal(t, 2, strings.Count(listed, "revoked_at"))
	require.Contains(t, listed, `"label":"shop"`)
	require.NotContains(t, listed, reader)
}

func TestDoctorNamesEachFaultInTurn(t *testing.T) {
	s := newShell(t)
	s.fails(2, "no database", "doctor")
	diagnoses := func(s shell, status int, row string) {
		t.Helper()
		got, table, _ := s.run("doctor", "-o", "table")
		require.Regexp(t, "(?m)^"+row, table)
		require.Equal(t, status, got)
	}
	deaf, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer deaf.Close()
	diagnoses(s.with("DATABASE_URL=postgres://"+deaf.Addr().String()+"/db?connect_timeout=1"), 7, "database +failed")

	database := testdb.New(t)
	s = s.with("DATABASE_URL=" + database)
	diagnoses(s, 7, "schema +failed .*migrate it first")
	s.fails(1, "migrate it first", "key", "list")
	s.ok("migrate")
	s.ok("migrate", "--database-url", database)
	diagnoses(s, 7, "daemon +failed +none has ever run")

	serveIn(s, "--auto-migrate", "false")
	s.eventually("the daemon is seen", func() bool {
		status, _, _ := s.run("doctor")
		return status == 0
	})
	report, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer report.Close(t.Context())
	_, err = report.Exec(t.Context(), `SET application_name = 'report'; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	require.NoError(t, err)
	s.eventually("the report is furthest behind", func() bool {
		return strings.Contains(s.ok("doctor"), fmt.Sprintf("a transaction (pid %d, ", report.PgConn().PID()))
	})
}

func TestAdministrationFindsThePrivateDatabase(t *testing.T) {
	f := serveIn(newShell(t))
	below := f.in(filepath.Join(f.dir, "below"))
	below.prints(`{"tenant": "acme", "access": "read_write"}`, "whoami", "--token", below.ok("key", "create", "--tenant", "acme"))
	f.server.Stop()
	below.fails(6, "no private PostgreSQL is running", "key", "list")
}
