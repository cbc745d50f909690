package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mirror is a server whose answer to whoami names it and the token that it got.
func mirror(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"tenant": "%s got %s"}`, name, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (s shell) writeCredentials(dataDir, url, token string) {
	s.write(dataDir+"/credentials.env", fmt.Sprintf("export QUEUEFLOW_SERVER_URL='%s'\nexport QUEUEFLOW_TOKEN='%s'\nexport QUEUEFLOW_WORKER_TOKEN='w'\n", url, token))
}

func (s shell) reaches(want string, flags ...string) {
	s.t.Helper()
	require.Equal(s.t, want, read[struct{ Tenant string }](s, append([]string{"whoami"}, flags...)...).Tenant)
}

func TestATokenGoesOnlyWhereItsGiverMeant(t *testing.T) {
	s := newShell(t)
	local, other := mirror(t, "local"), mirror(t, "other")
	s.fails(3, "no token for "+other, "whoami", "--server-url", other)
	s.writeCredentials(".queueflow", local, "filed")
	s.writeCredentials("data", other, "elsewhere")
	deep := s.in(filepath.Join(s.dir, "a", "b"))

	deep.reaches("local got filed")
	deep.reaches("local got filed", "--server-url", local+"/")
	deep.reaches("local got mine", "--token", "mine")
	deep.reaches("other got elsewhere", "--data-dir", "data")
	deep.with("QUEUEFLOW_LEASE_URL=nonsense", "QUEUEFLOW_SERVER_URL="+local).reaches("local got filed")
	deep.with("QUEUEFLOW_SERVER_URL="+other, "QUEUEFLOW_TOKEN=set").reaches("other got mine", "--token", "mine")
	deep.fails(3, "no token for "+other, "whoami", "--server-url", other)
	deep.with("QUEUEFLOW_SERVER_URL="+other).fails(3, "no token for "+other, "work", "q", "--", "true")

	// This is our mirror still, by an address that is not a loopback one.
	deep.writeCredentials(".queueflow", strings.Replace(other, "127.0.0.1", "0.0.0.0", 1), "planted")
	deep.with("QUEUEFLOW_TOKEN=mine").fails(2, "not on this machine", "whoami")
	deep.with("QUEUEFLOW_WORKER_TOKEN=mine").fails(2, "not on this machine", "work", "q", "--", "true")
}

func TestAnotherUsersCredentialsAreNotUsed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder to another user")
	}
	s := newShell(t)
	s.writeCredentials(".queueflow", mirror(t, "ours"), "filed")
	s.writeCredentials("shared/.queueflow", mirror(t, "theirs"), "planted")
	require.NoError(t, os.Chown(filepath.Join(s.dir, "shared", ".queueflow"), 65534, 65534))
	s.in(filepath.Join(s.dir, "shared")).reaches("ours got filed")
}

func TestEachKindOfRefusalHasItsExitStatus(t *testing.T) {
	s := newShell(t)
	for code, status := range map[int]int{400: 2, 401: 3, 403: 3, 404: 4, 409: 5, 500: 1, 503: 6} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": "no \u001b[2J"}`, code)
		}))
		s.fails(status, fmt.Sprintf(`queueflow: no \x1b[2J (HTTP %d)`, code), "job", "cancel", "id", "--server-url", server.URL, "--token", "t")
		server.Close()
	}
	s.fails(2, `did you mean "job"`, "jbo")
	s.fails(2, "--payload: must be a JSON object", "job", "create", "--task", "t", "--payload", "[]")
	s.fails(2, "with a zone", "job", "create", "--task", "t", "--run-at", "2030-01-01")
	s.fails(2, "must not be blank", "job", "get", " ")
	s.fails(2, "must look like", "stats", "--server-url", "nonsense", "--token", "t")
}
