package contract

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

type (
	M      = wire.M
	Config = wire.Config
	Steps  = wire.Statuses
	raw    = json.RawMessage
)

// Well-formed, and known to no server.
const unknownID = "00000000-0000-4000-8000-000000000000"

// sign returns a JWT that the server has every reason to trust but its claims.
func sign(t *testing.T, claims jwt.MapClaims) string {
	t.Helper()
	return signWith(t, jwt.SigningMethodHS256, []byte(target.jwtSecret), claims)
}

func signWith(t *testing.T, method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	t.Helper()
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(t, err)
	return token
}

// freshClaims are those of a tenant that owns nothing yet.
func freshClaims() jwt.MapClaims {
	return jwt.MapClaims{"sub": "tenant-" + rand.Text(), "exp": time.Now().Add(time.Hour).Unix()}
}

func newTenant(t *testing.T) wire.Client {
	t.Helper()
	return target.anonymous.As(sign(t, freshClaims()))
}

func nameOf(t *testing.T, tenant wire.Client) string {
	t.Helper()
	return tenant.WhoAmI().OK(t).Tenant
}

// readerOf returns the same tenant with a read-only token.
func readerOf(t *testing.T, tenant wire.Client) wire.Client {
	t.Helper()
	claims := freshClaims()
	claims["sub"], claims["scope"] = nameOf(t, tenant), "read"
	return tenant.As(sign(t, claims))
}

// newQueue returns a fresh queue of a fresh tenant.
func newQueue(t *testing.T) wire.Queue {
	t.Helper()
	return wire.NewQueue(newTenant(t), target.anonymous.As(target.workerToken))
}

// sibling returns another queue of q's tenant.
func sibling(q wire.Queue) wire.Queue { return wire.NewQueue(q.Tenant, q.Worker) }

// neighbour returns q as another tenant uses it.
func neighbour(t *testing.T, q wire.Queue) wire.Queue {
	t.Helper()
	q.Tenant = newTenant(t)
	return q
}

// jobIn makes a job that stays in the given status. The lease is its last one,
// or for a pending job one with a made-up token.
func jobIn(t *testing.T, q wire.Queue, status wire.Status, options ...wire.Option) wire.Lease {
	t.Helper()
	if status == wire.Pending {
		id := q.Enqueue(t, append(options, wire.RunIn(time.Hour))...)
		return wire.Lease{Job: q.Get(t, id), Token: unknownID}
	}
	lease := q.Start(t, options...)
	switch status {
	case wire.Retrying:
		q.Worker.Fail(lease, "try later").OK(t)
	case wire.Completed:
		q.Worker.Complete(lease, nil).OK(t)
	case wire.Failed:
		q.Worker.Fail(lease, "no good", wire.Permanent).OK(t)
	case wire.Cancelled:
		q.Tenant.Cancel(lease.Job.ID).OK(t)
	default:
	}
	lease.Job = q.Get(t, lease.Job.ID)
	require.Equal(t, status, lease.Job.Status)
	return lease
}

var (
	liveStatuses  = []wire.Status{wire.Pending, wire.Running, wire.Retrying}
	finalStatuses = []wire.Status{wire.Completed, wire.Failed, wire.Cancelled}
	allStatuses   = slices.Concat(liveStatuses, finalStatuses)
)

// inEach runs test once for each status, with a job in that status on a queue
// of its own.
func inEach(t *testing.T, statuses []wire.Status, test func(*testing.T, wire.Queue, wire.Lease)) {
	t.Helper()
	for _, status := range statuses {
		t.Run(string(status), func(t *testing.T) {
			q := newQueue(t)
			test(t, q, jobIn(t, q, status))
		})
	}
}

// bury makes a job fail for good and returns its dead letter.
func bury(t *testing.T, q wire.Queue, options ...wire.Option) wire.DeadLetter {
	t.Helper()
	jobIn(t, q, wire.Failed, options...)
	return q.Tenant.DeadLetters("limit=1").OK(t).DeadLetters[0]
}

// onlyDeadLetter returns the one dead letter that q's tenant must have.
func onlyDeadLetter(t *testing.T, q wire.Queue) wire.DeadLetter {
	t.Helper()
	letters := q.Tenant.DeadLetters("").OK(t).DeadLetters
	require.Len(t, letters, 1)
	return letters[0]
}

func requireNothingStored(t *testing.T, tenant wire.Client) {
	t.Helper()
	require.Empty(t, tenant.Jobs("").OK(t).Jobs)
	require.Empty(t, tenant.Workflows("").OK(t).Workflows)
	require.Zero(t, tenant.Stats().OK(t))
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}
