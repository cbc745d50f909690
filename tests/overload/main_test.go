// Package overload asks more of a server than it can do. Each test checks that the excess is
// refused with a 503, that a worker keeps its job meanwhile, and that the server then recovers.
package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type M = wire.M

// scene is a server, and a job that is running before the trouble starts.
type scene struct {
	wire.Queue
	server *harness.Server
	lease  wire.Lease
}

func newScene(t *testing.T, databaseURL string, flags ...string) scene {
	t.Helper()
	server := harness.Start(t, databaseURL, flags...)
	client := wire.Client{URL: server.URL}
	q := wire.NewQueue(client.As(harness.AcmeToken), client.As(harness.WorkerToken))
	return scene{q, server, q.Start(t)}
}

func (s scene) workerGetsThrough(t *testing.T) {
	t.Helper()
	require.Equal(t, wire.Running, s.Worker.Heartbeat(s.lease, 600).OK(t).Status)
	require.Equal(t, []int{http.StatusOK}, s.Report(t, s.lease.Report("heartbeat", M{"extend_secs": 600})).Codes())
	s.Worker.Complete(s.lease, nil).OK(t)
	s.Tenant.Health().OK(t)
}

func (s scene) neighbourGetsThrough(t *testing.T) {
	t.Helper()
	q := wire.NewQueue(s.Tenant.As(harness.GlobexToken), s.Worker)
	lease := q.Start(t, largePayload)
	q.Worker.Complete(lease, largePayload["payload"]).OK(t)
	require.Equal(t, wire.Completed, q.Get(t, lease.Job.ID).Status)
}

func (s scene) recovers(t *testing.T) {
	t.Helper()
	q := wire.NewQueue(s.Tenant, s.Worker)
	wire.Eventually(t, "a large job is created", func() bool { return q.Tenant.Create(q.Job(largePayload)).Status == http.StatusCreated })
	id := q.Claim(t).Job.ID
	wire.Eventually(t, "a large job is read", func() bool { return q.Tenant.Job(id).Status == http.StatusOK })
}

// staysUnder checks the server's peak memory, to which the race detector adds several times as much.
func (s scene) staysUnder(t *testing.T, megabytes float64) {
	t.Helper()
	peak := harness.PeakMegabytes(s.server.PID())
	t.Logf("peak memory: %v MB", peak)
	if harness.HasRaceDetector() {
		megabytes *= 5
	}
	require.Positive(t, peak)
	require.Less(t, peak, megabytes)
}

var largePayload = M{"payload": M{"text": strings.Repeat("x", 1_000_000)}}

// line is a connection that reads and writes only when it is told to.
type line struct{ net.Conn }

// send opens a connection and sends the start of a request whose body has the given length.
func (s scene) send(t *testing.T, caller wire.Client, request string, length int, body string) line {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.server.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	method, path, _ := strings.Cut(request, " ")
	_, err = fmt.Fprintf(conn, "%s %s%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		method, wire.Prefix, path, caller.Token, length, body)
	require.NoError(t, err)
	return line{conn}
}

// head is a reply whose body is still unread. Hanging up closes it.
type head struct{ *http.Response }

func (l line) head(t *testing.T) head {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(l), nil) //nolint:bodyclose // that would read it
	require.NoError(t, err)
	return head{reply}
}

func isOverloaded(t *testing.T, reply head) bool {
	t.Helper()
	if reply.StatusCode != http.StatusServiceUnavailable {
		return false
	}
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), "overloaded")
	require.NotEmpty(t, reply.Header.Get("Retry-After"))
	return true
}

func hangUp(lines []line) {
	for _, l := range lines {
		_ = l.Close()
	}
}
