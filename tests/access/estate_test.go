package access

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// private is in everything that an estate's owner has written, and in nothing that anyone else has.
const private = "private-to-the-owner"

// estate is a tenant with one of everything.
type estate struct {
	wire.Queue
	reader wire.Client
	lease  wire.Lease
	ids    map[string]string // by the path segment that comes before them
}

func newEstate(t *testing.T, server *harness.Server) estate {
	t.Helper()
	client, tenant := wire.Client{URL: server.URL}, rand.Text()
	q := wire.NewQueue(client.As(sign(t, harness.JWTSecret, claimsOf(tenant, ""))), client.As(harness.WorkerToken))
	secret := M{"task_name": private, "payload": M{private: private}}

	q.Set(t, M{"events": true, "concurrency": 4711})
	q.SetKey(t, "a", M{"concurrency": 4711})
	dead := q.Start(t, secret)
	q.Worker.Heartbeat(dead, 60, M{"progress": private, "logs": []string{private}}).OK(t)
	q.Worker.Fail(dead, private, wire.Permanent).OK(t)
	lease := q.Start(t, secret)
	q.Enqueue(t, secret, wire.RunIn(1<<50))
	e := estate{
		Queue: q, reader: client.As(sign(t, harness.JWTSecret, claimsOf(tenant, "read"))), lease: lease,
		ids: map[string]string{
			"jobs":      dead.Job.ID,
			"dlq":       fmt.Sprint(q.Tenant.DeadLetters("").OK(t).DeadLetters[0].ID),
			"workflows": q.LaunchWith(t, M{"name": private}, wire.Gate("go")).ID,
			"cron":      q.Schedule(t, "nightly", "0 0 1 1 *", secret).ID,
			"queues":    q.Name, "keys": "a", "signals": "go", "by-name": "nightly",
		},
	}
	e.ids["dead-letters"], e.ids["schedules"] = e.ids["dlq"], e.ids["cron"]
	return e
}

var parameter = regexp.MustCompile(`([^/]+)/\{[^}]+\}`)

// path fills a route's parameters with the names of the estate's things.
func (e estate) path(t *testing.T, template string) string {
	t.Helper()
	return parameter.ReplaceAllStringFunc(template, func(match string) string {
		collection, _, _ := strings.Cut(match, "/")
		require.Contains(t, e.ids, collection, "an estate needs something for %s to name", template)
		return collection + "/" + e.ids[collection]
	})
}

var clock = regexp.MustCompile(`"oldest_pending_age_secs":\d+`)

// inventory is all that the owner can read without waiting.
func (e estate) inventory(t *testing.T, routes []route) map[string]string {
	t.Helper()
	inventory := map[string]string{}
	for _, r := range routes {
		if r.audience() == tenants && r.method == http.MethodGet && !r.streams() {
			inventory[r.String()] = clock.ReplaceAllString(e.call(t, e.Tenant, r).body, "")
		}
	}
	require.Contains(t, fmt.Sprint(inventory), private)
	return inventory
}
