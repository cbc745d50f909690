package faults

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

// losingReplies returns q as reached over a link that delivers every request
// and breaks as the reply comes back.
func losingReplies(t *testing.T, q wire.Queue) wire.Queue {
	t.Helper()
	target, err := url.Parse(q.Tenant.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	link := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(link.Close)
	return queueAt(link.URL)
}

func requireLost[T any](t *testing.T, reply wire.Reply[T]) {
	t.Helper()
	require.Zero(t, reply.Status, "the reply was meant to be lost")
}

func TestCallRepeatedAfterALostReplyHasOneEffect(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	lossy := losingReplies(t, a)

	requireLost(t, lossy.Tenant.Keyed("one").Create(a.Job()))
	requireLost(t, lossy.Tenant.Keyed("two").CreateBatch(a.Jobs(2)...))
	require.Equal(t, 3, b.Tenant.Stats().OK(t).JobsCreated)
	id := b.Tenant.Keyed("one").Create(a.Job()).OK(t).JobID
	ids := b.Tenant.Keyed("two").CreateBatch(a.Jobs(2)...).OK(t).JobIDs

	claim := M{"claim_id": rand.Text(), "max_jobs": 10, "lease_secs": 600}
	requireLost(t, lossy.Worker.Exchange(a.Name, claim))
	claim["resend"] = true
	leases := b.Worker.Exchange(a.Name, claim).OK(t).Jobs
	require.Equal(t, append([]string{id}, ids...), leases.IDs())

	requireLost(t, lossy.Worker.Complete(leases[0], nil))
	requireLost(t, lossy.Worker.Fail(leases[1], "boom"))
	requireLost(t, lossy.Worker.Fail(leases[2], "boom", wire.Permanent))
	want := wire.Stats{JobsCreated: 3, JobsCompleted: 1, JobsRetried: 1, JobsFailed: 1, JobsDeadLettered: 1}
	require.Equal(t, want, b.Tenant.Stats().OK(t))

	b.Worker.Complete(leases[0], nil).OK(t)
	b.Worker.Fail(leases[1], "boom").OK(t)
	b.Worker.Fail(leases[2], "boom", wire.Permanent).OK(t)
	require.Equal(t, want, b.Tenant.Stats().OK(t))
	for _, id := range leases.IDs() {
		require.Len(t, b.Tenant.Attempts(id).OK(t).Attempts, 1)
	}
}

func TestResendElsewhereClosesAWaitingClaim(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	claimID := rand.Text()
	original := wire.Begin(a.Worker, func(worker wire.Client) wire.Reply[wire.Exchanged] {
		return worker.Exchange(a.Name, M{"claim_id": claimID, "max_jobs": 1, "wait_secs": 3})
	})
	require.Empty(t, b.Worker.Exchange(a.Name, M{"claim_id": claimID, "resend": true}).OK(t).Jobs)

	id := a.Enqueue(t)
	require.Empty(t, original.Reply().OK(t).Jobs)
	require.Zero(t, a.Get(t, id).DeliveryCount)
}

func TestResendThatRacesItsClaimLearnsOfAllItTook(t *testing.T) {
	t.Parallel()
	const rounds = 60
	a, b := twoServers(t, testdb.New(t))
	a.Fill(t, 5*rounds)
	for range rounds {
		claimID := rand.Text()
		replies := wire.Race(2, func(i int) wire.Reply[wire.Exchanged] {
			return alternate(i, a, b).Worker.Exchange(a.Name, M{"claim_id": claimID, "max_jobs": 5, "resend": i == 1})
		})
		require.Equal(t, replies[0].OK(t).Jobs, replies[1].OK(t).Jobs)
	}
}
