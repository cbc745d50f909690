package queueflow_test

import (
	"errors"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/tests/harness"
)

func TestImportsNoServerPackage(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .DepOnly (not .Standard)}}{{.ImportPath}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	// JSON, and the OpenTelemetry API with the hash that it uses.
	allowed := regexp.MustCompile(`^(github.com/(go-json-experiment|cespare/xxhash)|` +
		`go.opentelemetry.io/otel/(trace|propagation|attribute|baggage|codes|internal|semconv))(/|$)`)
	wantMention(t, string(out), "go-json-experiment")
	for _, path := range strings.Fields(string(out)) {
		if !allowed.MatchString(path) {
			t.Errorf("the SDK depends on %s", path)
		}
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	t.Parallel()
	for _, opts := range []queueflow.Options{
		{URL: "localhost:8000"}, {URL: "ftp://localhost"}, {URL: "http://"}, {Timeout: -time.Second}, {Retries: new(-1)},
	} {
		_, err := queueflow.New(opts)
		wantError(t, err, queueflow.ErrInvalid)
	}
}

func TestServerInformation(t *testing.T) {
	f := setup(t, "--demo")
	f.await(f.enqueue(queueflow.JobSpec{Task: "echo"}), queueflow.StatusCompleted, 1)

	stats, err := f.Stats(f.ctx)
	f.ok(err)
	wantEqual(t, "stats", stats, queueflow.Stats{JobsCreated: 1, JobsCompleted: 1})

	tasks, err := f.Tasks(f.ctx)
	f.ok(err)
	wantEqual(t, "tasks", tasks, []string{"echo", "fail", "log", "sleep"})

	identity, err := f.connect(queueflow.Options{Token: harness.AcmeReadOnlyToken}).WhoAmI(f.ctx)
	f.ok(err)
	wantEqual(t, "identity", identity, queueflow.Identity{Tenant: harness.Acme, Access: "read_only"})

	health, err := f.Health(f.ctx)
	f.ok(err)
	wantEqual(t, "health", health.Status, "healthy")
	f.ok(f.Ready(f.ctx))
}

func TestErrorKinds(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})

	_, err := f.connect(queueflow.Options{Token: "unknown"}).Jobs.Get(f.ctx, id)
	wantError(t, err, queueflow.ErrUnauthorized)
	_, err = f.connect(queueflow.Options{Token: harness.GlobexToken}).Jobs.Get(f.ctx, id)
	wantError(t, err, queueflow.ErrForbidden)
	_, err = f.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "work", MaxRetries: new(-1)})
	wantError(t, err, queueflow.ErrInvalid, "max_retries")
	f.ok(f.Jobs.Cancel(f.ctx, id))
	wantError(t, f.Jobs.Cancel(f.ctx, id), queueflow.ErrConflict)

	_, err = f.Jobs.Get(f.ctx, "no/such job")
	wantError(t, err, queueflow.ErrNotFound)
	refusal, _ := errors.AsType[*queueflow.APIError](err)
	wantEqual(t, "refusal", refusal, &queueflow.APIError{StatusCode: 404, Message: "job not found: no/such job"})
}

func TestOnlyRepeatableCallsAreRetried(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	var down outage
	down.on.Store(true)
	client := f.through(down.rule)

	_, err := client.Jobs.Get(f.ctx, id)
	wantError(t, err, queueflow.ErrUnavailable, "Service Unavailable")
	wantEqual(t, "tries of a read", down.refused.Swap(0), 4)

	wantError(t, client.Jobs.Cancel(f.ctx, id), queueflow.ErrUnavailable)
	wantEqual(t, "tries of a cancel", down.refused.Swap(0), 1)

	_, err = client.Leases.Acquire(f.ctx, queue, queueflow.LeaseOptions{})
	wantError(t, err, queueflow.ErrUnavailable)
	wantEqual(t, "tries of a plain lease", down.refused.Swap(0), 1)
}

func TestAnyCallIsResentAfterAnOverload(t *testing.T) {
	f := setup(t)
	var calls atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if calls.Add(1)%2 == 1 {
			http.Error(c.w, `{"error": "overloaded: nothing was done"}`, http.StatusServiceUnavailable)
			return
		}
		c.forward()
	})

	id, err := client.Jobs.Enqueue(f.ctx, queueflow.JobSpec{Task: "work"})
	f.ok(err)
	f.ok(client.Jobs.Cancel(f.ctx, id))
	wantEqual(t, "calls", calls.Load(), 4)
}

func TestRetryAfterAndUnknownFields(t *testing.T) {
	f := setup(t)
	id := f.enqueue(queueflow.JobSpec{Task: "work"})
	var calls atomic.Int32
	client := f.through(func(c *proxiedCall) {
		if calls.Add(1) <= 2 {
			c.w.Header().Set("Retry-After", "1")
			c.refuse(http.StatusServiceUnavailable)
			return
		}
		_, _ = c.w.Write([]byte(strings.Replace(c.fetch().Body.String(), "{", `{"from_the_future":[{}],`, 1)))
	})

	refusal, _ := errors.AsType[*queueflow.APIError](client.Ready(f.ctx))
	wantEqual(t, "refusal", refusal, &queueflow.APIError{StatusCode: 503, Message: "Service Unavailable", RetryAfter: time.Second})

	job, err := client.Jobs.Get(f.ctx, id)
	f.ok(err)
	wantEqual(t, "job", job, f.get(id))
}

func TestQueues(t *testing.T) {
	f := setup(t)
	const name = "eu/mail.v2%"
	f.enqueue(queueflow.JobSpec{Task: "work", Queue: name})
	f.enqueue(queueflow.JobSpec{Task: "work", Queue: name, RunAt: time.Now().Add(time.Hour)})

	state, err := f.Queues.Pause(f.ctx, name)
	f.ok(err)
	wantEqual(t, "paused", state, queueflow.QueueState{Name: name, Paused: true, Pending: 1})
	leases, err := f.Leases.Acquire(f.ctx, name, queueflow.LeaseOptions{})
	f.ok(err)
	wantEqual(t, "leases while paused", len(leases), 0)

	_, err = f.Queues.Resume(f.ctx, name)
	f.ok(err)
	f.acquire(name, time.Minute)
	queues, err := f.Queues.List(f.ctx)
	f.ok(err)
	wantEqual(t, "queues", queues, []queueflow.QueueStats{{QueueState: queueflow.QueueState{Name: name, Running: 1}, Scheduled: 1}})

	state, err = f.Queues.Pause(f.ctx, "a/../b")
	f.ok(err)
	wantEqual(t, "a name made of dots", state.Name, "a/../b")
}
