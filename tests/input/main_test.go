// Package input checks that no request, however odd or large, gets a 500, exhausts the server's
// memory, or stores something that blocks a queue or a loop of the daemon.
package input

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type (
	M   = wire.M
	raw = json.RawMessage
)

// scene is a server that one test has to itself. The test fails if the server logs any trouble.
type scene struct {
	wire.Queue
	server      *harness.Server
	databaseURL string
	db          harness.Session
}

func newScene(t *testing.T) *scene {
	s := &scene{databaseURL: testdb.New(t)}
	s.start(t)
	s.db = harness.Connect(t, s.databaseURL)
	return s
}

func (s *scene) start(t *testing.T, flags ...string) {
	cmd := harness.Command(harness.Binary(t), s.databaseURL, append(flags, "--janitor-interval-secs=0.2")...)
	// In the zone that is furthest ahead, the end of 9999 is in the year 10000.
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "TZ=Pacific/Kiritimati")
	server := harness.StartCommand(t, cmd)
	client := wire.Client{URL: server.URL}
	s.server, s.Queue = server, wire.NewQueue(client.As(harness.AcmeToken), client.As(harness.WorkerToken))
	t.Cleanup(func() {
		for line := range strings.Lines(server.Logs()) {
			if !strings.Contains(line, `"level":"INFO"`) && !strings.Contains(line, `"msg":"request refused"`) {
				t.Errorf("the server logged %.1000s", line)
			}
		}
	})
}

// send makes a request that may be refused, but must be answered. It waits out an overload.
func send(t *testing.T, c wire.Client, method, path string, body any) (reply wire.Response) {
	t.Helper()
	wire.Eventually(t, "the server has room for "+method+" "+path, func() bool {
		if route, _, _ := strings.Cut(path, "?"); method == http.MethodGet && strings.HasSuffix(route, "/events") {
			reply, _ = c.Glimpse(path) // no answer shows as status 0
		} else {
			reply = c.Send(method, path, body).Response
		}
		return reply.Status != http.StatusServiceUnavailable
	})
	if reply.Status == 0 || reply.Status >= http.StatusInternalServerError {
		sent, _ := json.Marshal(body)
		t.Errorf("%s %.300s with %.600s: status %d", method, path, sent, reply.Status)
	}
	return reply
}

// fetch reads something that must be there.
func fetch(t *testing.T, c wire.Client, path string) []byte {
	t.Helper()
	reply := send(t, c, http.MethodGet, path, nil)
	require.Equal(t, http.StatusOK, reply.Status, "%s: %.300s", path, reply.Body)
	return reply.Body
}

// browser is the same caller, signed in to the dashboard.
func browser(c wire.Client) wire.Client {
	return c.With("Cookie", "queueflow_token="+c.Token).With("Content-Type", "application/x-www-form-urlencoded")
}
