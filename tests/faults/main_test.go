// Package faults runs real server processes through what goes wrong in
// production: races, lost replies, crashes, restarts and outages. Each test has
// a database of its own.
package faults

import (
	"fmt"
	"os"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) {
	wire.Overlap(6)
	os.Exit(harness.Main(m))
}

type (
	M      = wire.M
	Config = wire.Config
)

const poolSize = 10

// start runs a server with a brisk janitor and a small pool.
func start(t *testing.T, databaseURL string, flags ...string) *harness.Server {
	t.Helper()
	defaults := []string{"--janitor-interval-secs=0.2", fmt.Sprint("--max-db-connections=", poolSize)}
	return harness.Start(t, databaseURL, append(defaults, flags...)...)
}

// queueAt returns the test's queue as reached through the server at url.
func queueAt(url string) wire.Queue {
	client := wire.Client{URL: url}
	return wire.Queue{Name: "work", Tenant: client.As(harness.AcmeToken), Worker: client.As(harness.WorkerToken)}
}

// named returns another queue behind the same server as q.
func named(q wire.Queue, name string) wire.Queue {
	q.Name = name
	return q
}

// twoServers returns one queue as reached through each of two servers.
func twoServers(t *testing.T, databaseURL string, flags ...string) (a, b wire.Queue) {
	t.Helper()
	return queueAt(start(t, databaseURL, flags...).URL), queueAt(start(t, databaseURL, flags...).URL)
}

// alternate picks a for even i and b for odd.
func alternate[T any](i int, a, b T) T { return [2]T{a, b}[i%2] }

// awaitJanitor returns once the janitor has reclaimed a lease taken just now,
// which proves that it has had its chance at every older one.
func awaitJanitor(t *testing.T, q wire.Queue) {
	t.Helper()
	canary := named(q, "canary")
	id := canary.Enqueue(t)
	canary.Claim(t, M{"lease_secs": 1})
	canary.Await(t, id, wire.Retrying)
}
