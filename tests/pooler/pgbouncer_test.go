//go:build deployment && linux

package pooler

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

// poolSize is far below the server's own, so that its connections keep changing hands.
const poolSize = 8

const settings = `
[databases]
pooled = %s

[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = %d
`

// startPgBouncer puts a pooler before a database, and returns the URL for its clients.
func startPgBouncer(t *testing.T, databaseURL string) string {
	t.Helper()
	address, err := harness.FreeAddress()
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	password := rand.Text()

	onPath, _ := exec.LookPath("pgbouncer")
	cmd := harness.BareCommand(cmp.Or(onPath, "/usr/sbin/pgbouncer"), "pgbouncer.ini") // Debian's is only on root's PATH.
	cmd.Dir, err = os.MkdirTemp("", "queueflow-pooler-")                               // The parent of t.TempDir is private.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(cmd.Dir) })
	for name, text := range map[string]string{
		"pgbouncer.ini": fmt.Sprintf(settings, connectString(t, databaseURL), host, port, poolSize),
		"users.txt":     fmt.Sprintf("%q %q\n", "client", password),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o644))
	}
	if os.Geteuid() == 0 { // PgBouncer refuses to run as root.
		const nobody = 65534
		require.NoError(t, os.Chown(cmd.Dir, nobody, nobody))
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}

	pooler, err := harness.LaunchListener(cmd, address)
	require.NoError(t, err, "this test needs PgBouncer")
	t.Cleanup(func() {
		pooler.Kill()
		if t.Failed() {
			t.Logf("PgBouncer's logs:\n%s", pooler.Logs())
		}
	})
	// Before 1.21, PgBouncer cannot carry prepared statements from one transaction to the next.
	return fmt.Sprintf("postgres://client:%s@%s/pooled?sslmode=disable&default_query_exec_mode=exec", password, address)
}

func connectString(t *testing.T, databaseURL string) string {
	t.Helper()
	c, err := pgx.ParseConfig(databaseURL)
	require.NoError(t, err)
	text := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", c.Host, c.Port, c.Database, c.User)
	if c.Password != "" {
		text += " password='" + strings.ReplaceAll(c.Password, "'", "''") + "'"
	}
	return text
}
