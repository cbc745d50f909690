package upgrades

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// A thread leaves something unfinished on its own queue, and returns what carries it on after the restore.
type thread func(t *testing.T, q wire.Queue, source *harness.Database) resume

type resume func(t *testing.T, target *harness.Database)

var threads = map[string]thread{
	"states": jobsInEveryState, "leases": runningLeases, "limits": limitsInUse, "cron": aSchedule,
	"workflow": aWorkflowInMidFlight, "keys": takenKeys, "feed": anEventFeed, "access": keysAndGrants,
}

func TestADumpRestoredIntoAnEmptyServerCarriesOn(t *testing.T) {
	t.Parallel()
	source, target := harness.NewDatabase(t, nil), harness.NewDatabase(t, nil)
	// Clients keep their address, as they would behind DNS.
	server := harness.Start(t, source.URL, "--janitor-interval-secs=0.2")
	front := harness.NewRelay(t, harness.AddressOf(server.URL))
	resumptions := map[string]resume{}
	for name, begin := range threads {
		resumptions[name] = begin(t, queueAt("http://"+front.Address, name), source)
	}

	server.Stop()
	harness.Connect(t, target.URL).Exec(`CREATE ROLE shop`) // roles belong to a server, and are not in a dump
	run(t, target, run(t, source, nil, "pg_dump", "--format=custom"), "pg_restore", "--exit-on-error")
	source.Stop()
	front.Point(harness.AddressOf(harness.Start(t, target.URL, "--janitor-interval-secs=0.2", "--auto-migrate=false").URL))
	for name, resume := range resumptions {
		t.Run(name, func(t *testing.T) { resume(t, target) })
	}
}

// run runs one of PostgreSQL's programs on db, and returns its output.
func run(t *testing.T, db *harness.Database, input []byte, program string, flags ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), db.Primary.Program(program), append(flags, "--dbname="+db.URL)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	require.NoError(t, err, "%s: %s", program, &complaints)
	return output
}
