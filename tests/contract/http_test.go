package contract

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestHealthAndReadinessNeedNoToken(t *testing.T) {
	t.Parallel()
	health := target.anonymous.Health().OK(t)
	require.Equal(t, "healthy", health.Status)
	require.NotEmpty(t, health.Version)
	require.Equal(t, "ready", target.anonymous.Ready().OK(t).Status)
}

func TestUnknownPathAndWrongMethodGetTheErrorBody(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t)
	for _, path := range []string{"/nowhere", wire.Prefix + "/nowhere", wire.Prefix + "/jobs/" + unknownID + "/nowhere"} {
		tenant.Send("GET", path, nil).Refused(t, http.StatusNotFound)
	}
	for _, route := range []route{{"PUT", "/jobs", M{}}, {"POST", "/stats", nil}, {"GET", "/queues/q/pause", nil}} {
		reply := route.send(tenant)
		reply.Refused(t, http.StatusMethodNotAllowed)
		require.NotEmpty(t, reply.Header.Get("Allow"))
	}
}

func TestReplyIsGzippedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 50)
	plain := q.Tenant.Jobs("")
	require.Empty(t, plain.Header.Get("Content-Encoding"))

	for accepted, want := range map[string]string{"gzip": "gzip", "br, gzip;q=0.5": "gzip", "gzip;q=0": "", "identity": ""} {
		reply := q.Tenant.With("Accept-Encoding", accepted).Jobs("")
		require.Equal(t, want, reply.Header.Get("Content-Encoding"), accepted)
		require.Equal(t, plain.OK(t), reply.OK(t))
	}
}

func TestAcceptingGzipBreaksNoStreamErrorOrEmptyReply(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	tenant := q.Tenant.With("Accept-Encoding", "gzip")
	id := tenant.Create(q.Job()).OK(t).JobID

	require.Equal(t, wire.Pending, tenant.Watch(t, id).Next(t).Status)
	tenant.Cancel(id).OK(t)
	tenant.Cancel(id).Refused(t, http.StatusConflict)
}

func TestOtherOriginsAreNotInvited(t *testing.T) {
	t.Parallel()
	reply := newTenant(t).With("Origin", "https://example.com").Stats()
	reply.OK(t)
	require.Empty(t, reply.Header.Get("Access-Control-Allow-Origin"))
}
