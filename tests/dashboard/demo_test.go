package dashboard

import (
	"bufio"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestPrintedLinkLeadsToALivelyDemo(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	screen, terminal, err := pty.Open()
	require.NoError(t, err)
	defer screen.Close()
	defer terminal.Close()
	cmd := harness.BareCommand(harness.Binary(t), "--demo", "--database-url="+databaseURL)
	cmd.Dir, cmd.Stdout = t.TempDir(), terminal
	require.NoError(t, cmd.Start())
	stop := func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() }
	defer stop()

	require.NoError(t, screen.SetReadDeadline(time.Now().Add(4*wire.Patience)))
	lines := bufio.NewScanner(screen)
	for !strings.Contains(lines.Text(), "/ui/") {
		require.True(t, lines.Scan(), "no link was printed")
	}
	serverURL, fragment, _ := strings.Cut(strings.TrimSpace(lines.Text()), "/ui/sign-in#token=")
	token, err := url.QueryUnescape(fragment)
	require.NoError(t, err)

	v := signIn(t, serverURL, token)
	v.await("/ui/jobs?status=completed&queue=demo-emails", "@example.com")
	v.await("/ui/workflows", "fulfil-order")
	v.await("/ui/schedules", "active demo-morning-digest")
	v.get("/ui/").ok("demo-media 4 at once")
	v.get("/ui/jobs?queue=default").ok("No jobs match")

	stop()
	after := signIn(t, harness.Start(t, databaseURL).URL, tokenFor(t, "default", time.Hour)).get("/ui/schedules").ok("paused demo-sync-inventory")
	require.NotContains(t, after.text(), "active")
}
