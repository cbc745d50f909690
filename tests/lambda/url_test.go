//go:build deployment

package lambda

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestIdempotencyKeyKeepsItsCommas(t *testing.T) {
	t.Parallel()
	q := deploy(t).api.queue()
	for _, key := range []string{"order", "order,42", "order,43", "order, 42", ",order,"} {
		id := q.Tenant.Keyed(key).Create(q.Job()).OK(t).JobID
		require.Equal(t, key, q.Get(t, id).IdempotencyKey)
		require.Equal(t, id, q.Tenant.Keyed(key).Create(q.Job()).OK(t).JobID)
	}
}

func TestBufferedStreamArrivesWhenTheJobEnds(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	lease := q.Start(t)
	watch := beginWatch(t, s.lease, lease.Job.ID)
	q.Worker.Complete(lease, nil).OK(t)

	reply := watch.Reply()
	require.Equal(t, "text/event-stream", reply.MediaType())
	require.Contains(t, string(reply.Body), `"status":"completed"`)
}

// beginWatch opens a job's stream on a buffered function, which shows nothing of it until its end.
func beginWatch(t *testing.T, e endpoint, id string) wire.Call[wire.Object] {
	t.Helper()
	tenant := e.queue().Tenant
	tenant.Job(id).OK(t) // so that the stream meets no cold start
	return wire.Begin(tenant, func(tenant wire.Client) wire.Reply[wire.Object] {
		return tenant.Send(http.MethodGet, wire.Prefix+"/jobs/"+id+"/events", nil)
	})
}

func TestStreamingURLRefusesWrites(t *testing.T) {
	t.Parallel()
	q := deploy(t).events.queue()
	q.Tenant.Create(q.Job()).Refused(t, http.StatusMethodNotAllowed, "GET")
	require.Empty(t, q.Tenant.Jobs("").OK(t).Jobs)
}
