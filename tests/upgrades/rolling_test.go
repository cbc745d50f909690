package upgrades

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

const versionSQL = `SELECT max(version) FROM queueflow.migrations`

func requireRefusal(t *testing.T, binary, databaseURL, words string, flags ...string) {
	t.Helper()
	process, err := harness.Launch(harness.Command(binary, databaseURL, flags...))
	if err == nil {
		process.Kill()
	}
	require.ErrorContains(t, err, words)
}

func TestRollingUpgradeUnderLoadFailsNoRequestAndCanBeRolledBack(t *testing.T) {
	t.Parallel()
	databaseURL, next := testdb.New(t), buildNextRelease(t)
	old, db := harness.Start(t, databaseURL), harness.Connect(t, databaseURL)
	q, version := queueAt(old.URL, "work"), db.Number(versionSQL)
	requireRefusal(t, next, databaseURL,
		fmt.Sprintf("has schema version %d and this binary needs %d: migrate it first", version, version+1), "--auto-migrate=false")
	held := queueAt(old.URL, "held").Start(t)
	traffic := wire.StartTraffic(t, q)
	traffic.AwaitFlow(t)

	// Three new processes start while someone, as a backup would, holds a table that the migration needs.
	reader := harness.Connect(t, databaseURL)
	reader.Exec(`BEGIN; LOCK queueflow.jobs IN ACCESS SHARE MODE`)
	started := make(chan []launched)
	go func() {
		started <- wire.Race(3, func(int) (l launched) {
			l.Process, l.err = harness.Launch(harness.Command(next, databaseURL))
			return l
		})
	}()
	db.Await("the migration is blocked", `wait_event = 'relation' AND query LIKE '%ALTER TABLE%'`)
	traffic.AwaitFlow(t)
	require.Equal(t, version, db.Number(versionSQL))
	reader.Exec(`COMMIT`)

	newcomers, migrations := <-started, 0
	for _, server := range newcomers {
		require.NoError(t, server.err)
		t.Cleanup(func() { require.NoError(t, errors.Join(server.Terminate(), server.Fault())) })
		migrations += strings.Count(server.Logs(), `"migrating"`)
	}
	require.Equal(t, 1, migrations)
	require.Equal(t, version+1, db.Number(versionSQL))

	upgraded := queueAt(newcomers[0].URL, "work")
	traffic.AwaitFlow(t)
	require.NoError(t, traffic.Stop())
	upgraded.Worker.Complete(held, nil).OK(t)
	for id, status := range traffic.Acknowledged() {
		require.Equal(t, status, upgraded.Get(t, id).Status)
	}

	// The old release still starts, whether or not it would migrate.
	old.Restart()
	for _, server := range []*harness.Server{old, harness.Start(t, databaseURL, "--auto-migrate=false")} {
		back := queueAt(server.URL, "rolled-back")
		upgraded.Worker.Complete(back.Start(t), nil).OK(t)
	}
}

type launched struct {
	*harness.Process
	err error
}

func TestABinaryRefusesASchemaThatItCannotServeInClearWords(t *testing.T) {
	t.Parallel()
	databaseURL, binary := testdb.New(t), harness.Binary(t)
	requireRefusal(t, binary, databaseURL, "migrate it first", "--auto-migrate=false")

	harness.Start(t, databaseURL).Stop()
	db := harness.Connect(t, databaseURL)
	known := db.Number(versionSQL)
	db.Exec(`INSERT INTO queueflow.migrations (version, compatible_from) VALUES ($1 + 2, $1 + 1)`, known)
	words := fmt.Sprintf("the database has schema version %d, which needs a binary that knows version %d; this one knows only up to %d: upgrade QueueFlow",
		known+2, known+1, known)
	for _, flag := range []string{"--mode=api", "--mode=daemon", "--auto-migrate=false"} {
		requireRefusal(t, binary, databaseURL, words, flag)
	}
}
