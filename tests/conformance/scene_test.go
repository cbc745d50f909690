package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

type (
	M      = wire.M
	Config = wire.Config
)

const (
	// shortTerm keeps cases of expiry quick, yet leaves a busy machine time to heartbeat.
	shortTerm = 4
	// longTerm is one in which no case sees a heartbeat or an expiry.
	longTerm = 3600
)

var (
	noRetry  = Config{"max_retries": 0}
	oneRetry = Config{"max_retries": 1, "retry_delay_secs": 0}
)

// scene is what one case has to itself: a queue, a proxy and a gate.
type scene struct {
	*testing.T
	program program
	queue   wire.Queue
	proxy   *proxy
	gate    string
	worker  *harness.Process // the latest to be started
}

func newScene(t *testing.T, program program, server *harness.Server) *scene {
	client := wire.Client{URL: server.URL}
	return &scene{
		T:       t,
		program: program,
		queue:   wire.NewQueue(client.As(harness.AcmeToken), client.As(harness.WorkerToken)),
		proxy:   newProxy(t, server.URL),
		gate:    filepath.Join(t.TempDir(), "gate"),
	}
}

func task(name string, payload M) M { return M{"task_name": name, "payload": payload} }

func (s *scene) enqueue(name string, payload M, options ...wire.Option) string {
	s.Helper()
	return s.queue.Enqueue(s, append(options, task(name, payload))...)
}

// hold creates a job whose handler waits for [scene.openGate].
func (s *scene) hold(options ...wire.Option) string {
	s.Helper()
	return s.enqueue("hold", M{"gate": s.gate}, options...)
}

func (s *scene) holdMany(n int) []string {
	s.Helper()
	return s.queue.Fill(s, n, task("hold", M{"gate": s.gate}))
}

func (s *scene) openGate() {
	if err := os.WriteFile(s.gate, nil, 0o600); err != nil {
		s.Fatal(err)
	}
}

// eventually is [wire.Eventually], but gives up as soon as the worker has exited.
func (s *scene) eventually(what string, holds func() bool) {
	s.Helper()
	wire.Eventually(s, what, func() bool {
		gone, held := s.worker.Exited(), holds()
		if gone && !held {
			s.Fatalf("the worker exited before %s", what)
		}
		return held
	})
}

// ends waits for a job to end, and checks how it did and how many attempts that took.
func (s *scene) ends(id string, status wire.Status, deliveries int) (job wire.Job) {
	s.Helper()
	s.eventually("the job has ended", func() bool {
		job = s.queue.Tenant.Wait(id, 1).OK(s)
		return !job.CompletedAt.IsZero()
	})
	s.is(job, status, deliveries)
	return job
}

func (s *scene) is(job wire.Job, status wire.Status, deliveries int) {
	s.Helper()
	if job.Status != status || job.DeliveryCount != deliveries {
		s.Fatalf("%s %.200s is %s after %d deliveries (%.300q), want %s after %d",
			job.TaskName, job.Payload, job.Status, job.DeliveryCount, job.ErrorMessage, status, deliveries)
	}
}

// unspent checks that jobs are waiting with all their attempts ahead of them.
func (s *scene) unspent(ids ...string) {
	s.Helper()
	for _, id := range ids {
		s.is(s.queue.Get(s, id), wire.Pending, 0)
	}
}

// stillWorks checks that the worker takes another job.
func (s *scene) stillWorks() {
	s.Helper()
	s.ends(s.enqueue("return", M{}), wire.Completed, 1)
}

func (s *scene) history(id string) wire.History {
	s.Helper()
	return s.queue.Tenant.Attempts(id).OK(s)
}

func (s *scene) awaitRelease(id string) {
	s.Helper()
	s.eventually("the job is handed back", func() bool {
		outcomes := s.history(id).Outcomes()
		return len(outcomes) > 0 && outcomes[0] == "released"
	})
}

func (s *scene) count(status wire.Status) int {
	s.Helper()
	return *s.queue.Tenant.Jobs("limit=1&include_total=true&queue=" + s.queue.Name + "&status=" + string(status)).OK(s).Total
}

// outlastTerm returns once the server has reclaimed a lease of shortTerm that
// begins now. Any older lease that still stands was kept alive by heartbeats.
func (s *scene) outlastTerm() {
	s.Helper()
	canaries := wire.NewQueue(s.queue.Tenant, s.queue.Worker)
	id := canaries.Enqueue(s, noRetry)
	canaries.Claim(s, M{"lease_secs": shortTerm})
	s.ends(id, wire.Failed, 1)
}

func (s *scene) equal(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: got %.500v, want %.500v", what, got, want)
	}
}

// sameJSON compares values, since languages differ in spacing, order and escapes.
func (s *scene) sameJSON(what, got, want string) {
	s.Helper()
	values := wire.Map([]string{got, want}, func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			s.Fatalf("%s: %v in %.500q", what, err, text)
		}
		return value
	})
	s.equal(what, values[0], values[1])
}

func (s *scene) mentions(text, phrase string) {
	s.Helper()
	if !strings.Contains(text, phrase) {
		s.Errorf("%.500q does not mention %q", text, phrase)
	}
}
