package access

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

// keyring is a running server, and an operator who makes keys for it.
type keyring struct {
	wire.Queue
	databaseURL string
	store       *store.Store
}

func newKeyring(t *testing.T) keyring {
	t.Helper()
	databaseURL := testdb.New(t)
	client := wire.Client{URL: harness.Start(t, databaseURL).URL}
	st, err := store.Open(t.Context(), store.Options{URL: databaseURL})
	require.NoError(t, err)
	t.Cleanup(st.Close)
	return keyring{wire.NewQueue(client.As(harness.AcmeToken), client.As(harness.WorkerToken)), databaseURL, st}
}

func (k keyring) create(t *testing.T, access job.Access) (holder wire.Client, revoke func()) {
	t.Helper()
	key, token, err := k.store.CreateAccessKey(t.Context(), "", access)
	require.NoError(t, err)
	return k.Tenant.As(token), func() {
		_, err := k.store.RevokeAccessKey(t.Context(), key.ID)
		require.NoError(t, err)
	}
}

func TestStoredKeysWorkAtOnceAndAreKeptOnlyAsHashes(t *testing.T) {
	t.Parallel()
	k := newKeyring(t)
	writer, _ := k.create(t, job.Access{Tenant: "initech"})
	reader, _ := k.create(t, job.Access{Tenant: "initech", ReadOnly: true})
	worker, _ := k.create(t, job.Access{Worker: true})

	id := writer.Create(k.Job()).OK(t).JobID
	reader.Job(id).OK(t)
	reader.Cancel(id).Refused(t, http.StatusForbidden)
	k.Tenant.Job(id).Refused(t, http.StatusForbidden)
	worker.Job(id).Refused(t, http.StatusForbidden)
	writer.Lease(k.Name, M{}).Refused(t, http.StatusForbidden)
	require.Equal(t, []string{id}, worker.Lease(k.Name, M{}).OK(t).Jobs.IDs())

	conn, err := pgx.Connect(t.Context(), k.databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var stored string
	require.NoError(t, conn.QueryRow(t.Context(),
		`SELECT string_agg(k::text || encode(hash, 'escape'), '') FROM queueflow.access_keys k`).Scan(&stored))
	require.Contains(t, stored, "initech")
	require.NotContains(t, stored, strings.TrimPrefix(writer.Token, "qfk_"))
}

// A poll would last longer than the client's patience, and a stream far longer.
func TestRevokingAKeyEndsItsPollsAndStreams(t *testing.T) {
	t.Parallel()
	k := newKeyring(t)
	tenant, revokeTenant := k.create(t, job.Access{Tenant: harness.Acme})
	worker, revokeWorker := k.create(t, job.Access{Worker: true})
	stream := tenant.Watch(t, k.Enqueue(t, wire.RunIn(time.Hour)))
	stream.Next(t)
	poll := wire.Queue{Name: k.Name, Worker: worker}.Poll()

	revokeTenant()
	revokeWorker()

	stream.Ends(t)
	require.Empty(t, poll.Reply().OK(t).Jobs)
	tenant.WhoAmI().Refused(t, http.StatusUnauthorized)
	worker.Lease(k.Name, M{}).Refused(t, http.StatusUnauthorized)
}

func TestAStreamEndsWhenItsJWTExpires(t *testing.T) {
	t.Parallel()
	k := newKeyring(t)
	id := k.Enqueue(t, wire.RunIn(time.Hour))
	const leeway = time.Minute
	claims := jwt.MapClaims{"sub": harness.Acme, "exp": time.Now().Add(8*time.Second - leeway).Unix()}
	stream := k.Tenant.As(sign(t, harness.JWTSecret, claims)).Watch(t, id)
	stream.Next(t)
	stream.Ends(t)
}

func TestAConfinedWorkerKeyTouchesOnlyItsQueues(t *testing.T) {
	t.Parallel()
	k := newKeyring(t)
	own, other := k.Queue, wire.NewQueue(k.Tenant, k.Worker)
	own.Worker, _ = k.create(t, job.Access{Worker: true, Queues: []string{"spare", own.Name}})
	mine, foreign := own.Start(t), other.Start(t)
	other.Enqueue(t)

	own.Worker.Lease(other.Name, M{}).Refused(t, http.StatusForbidden)
	own.Worker.Exchange(other.Name, M{"max_jobs": 1}).Refused(t, http.StatusForbidden)
	own.Worker.Heartbeat(foreign, 30).Refused(t, http.StatusForbidden)
	own.Worker.Complete(foreign, nil).Refused(t, http.StatusForbidden)
	own.Worker.Fail(foreign, "boom").Refused(t, http.StatusForbidden)
	own.Worker.Complete(mine, nil, M{"enqueue": other.Jobs(1)}).Refused(t, http.StatusBadRequest, "enqueue[0]", other.Name)
	require.Equal(t, []int{http.StatusForbidden, http.StatusNoContent},
		own.Report(t, foreign.Report("release"), mine.Report("complete", M{"enqueue": own.Jobs(1)})).Codes())

	require.Equal(t, wire.Running, other.Get(t, foreign.Job.ID).Status)
	require.Len(t, other.Take(t, 10), 1)
	require.Len(t, own.Take(t, 10), 1)
}

func TestKeysThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	k := newKeyring(t)
	for _, access := range []job.Access{
		{}, {Tenant: " "}, {Tenant: "a", Worker: true}, {Worker: true, ReadOnly: true},
		{Tenant: "a", Queues: []string{"q"}}, {Worker: true, Queues: []string{""}},
	} {
		_, _, err := k.store.CreateAccessKey(t.Context(), "", access)
		require.ErrorContains(t, err, "validation error", "%+v", access)
	}
}
