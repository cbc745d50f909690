package queueflow_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"iter"
	"log"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

const (
	queue = "default"

	// shortTerm keeps tests of expiry quick, yet leaves a busy machine time to heartbeat.
	shortTerm = 3 * time.Second

	// patience bounds every test. Only a hung one should reach it.
	patience = 90 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(doomedVariable) != "" {
		log.Fatal(doomedWorker())
	}
	// These tests mostly wait for leases to run out, so more of them than there are cores can overlap.
	_ = flag.Set("test.parallel", "6")
	os.Exit(harness.Main(m))
}

// fixture is a real server, and a client that talks to it directly.
type fixture struct {
	*queueflow.Client
	t      *testing.T
	ctx    context.Context
	server *harness.Server
}

// setup makes the test parallel and gives it a server of its own.
func setup(t *testing.T, flags ...string) *fixture {
	t.Parallel()
	return setupSerial(t, flags...)
}

func setupSerial(t *testing.T, flags ...string) *fixture {
	f := &fixture{t: t, server: harness.Start(t, testdb.New(t), append(flags, "--janitor-interval-secs=0.1")...)}
	var cancel context.CancelFunc
	f.ctx, cancel = context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	f.Client = f.connect(queueflow.Options{})
	return f
}

// connect returns a client, with the fixture's address and tokens where opts has none.
func (f *fixture) connect(opts queueflow.Options) *queueflow.Client {
	opts.URL = cmp.Or(opts.URL, f.server.URL)
	opts.Token = cmp.Or(opts.Token, harness.AcmeToken)
	opts.WorkerToken = cmp.Or(opts.WorkerToken, harness.WorkerToken)
	client, err := queueflow.New(opts)
	f.ok(err)
	f.t.Cleanup(client.Close)
	return client
}

func (f *fixture) enqueue(spec queueflow.JobSpec) string {
	f.t.Helper()
	id, err := f.Jobs.Enqueue(f.ctx, spec)
	f.ok(err)
	return id
}

func (f *fixture) enqueueMany(task string, n int) []string {
	f.t.Helper()
	ids, err := f.Jobs.EnqueueBatch(f.ctx, specs(task, n))
	f.ok(err)
	return ids
}

type numbered struct {
	N int `json:"n"`
}

func specs(task string, n int) []queueflow.JobSpec {
	all := make([]queueflow.JobSpec, n)
	for i := range all {
		all[i] = queueflow.JobSpec{Task: task, Payload: numbered{i}}
	}
	return all
}

func padded(bytes int) map[string]string {
	return map[string]string{"pad": strings.Repeat("x", bytes)}
}

func (f *fixture) get(id string) *queueflow.Job {
	f.t.Helper()
	job, err := f.Jobs.Get(f.ctx, id)
	f.ok(err)
	return job
}

// await waits for a job to end, and checks how it did and how many attempts that took.
func (f *fixture) await(id string, status queueflow.Status, deliveries int) *queueflow.Job {
	f.t.Helper()
	job, err := f.Jobs.Wait(f.ctx, id)
	f.ok(err)
	if job.Status != status || job.DeliveryCount != deliveries {
		f.t.Fatalf("the job is %s after %d deliveries (%q), want %s after %d", job.Status, job.DeliveryCount, job.Error, status, deliveries)
	}
	return job
}

// wantUnspent checks that jobs are waiting with all their attempts ahead of them.
func (f *fixture) wantUnspent(ids ...string) {
	f.t.Helper()
	for _, id := range ids {
		if job := f.get(id); job.Status != queueflow.StatusPending || job.DeliveryCount != 0 {
			f.t.Errorf("the job is %s after %d deliveries (%q), want pending after none", job.Status, job.DeliveryCount, job.Error)
		}
	}
}

func (f *fixture) count(status queueflow.Status) int {
	f.t.Helper()
	n, err := f.Jobs.Count(f.ctx, queueflow.JobFilter{Queue: queue, Status: status})
	f.ok(err)
	return n
}

func (f *fixture) outcomes(id string) (outcomes []queueflow.Outcome) {
	f.t.Helper()
	attempts, err := f.Jobs.Attempts(f.ctx, id)
	f.ok(err)
	for _, attempt := range attempts {
		outcomes = append(outcomes, attempt.Outcome)
	}
	return outcomes
}

func (f *fixture) deadLetters() []*queueflow.DeadLetter {
	f.t.Helper()
	return collect(f, f.DeadLetters.List(f.ctx, queueflow.DeadLetterFilter{}, queueflow.OldestFirst))
}

func (f *fixture) acquire(queue string, term time.Duration) *queueflow.Lease {
	f.t.Helper()
	leases, err := f.Leases.Acquire(f.ctx, queue, queueflow.LeaseOptions{Term: term, Wait: 30 * time.Second})
	f.ok(err)
	if len(leases) != 1 {
		f.t.Fatalf("got %d leases, want 1", len(leases))
	}
	return leases[0]
}

// runningWorker is a call to Run in the background.
type runningWorker struct {
	beginStop context.CancelFunc
	wait      func() error
}

func (w runningWorker) stop() error {
	w.beginStop()
	return w.wait()
}

// work runs a worker whose one handler serves the task "work".
func (f *fixture) work(client *queueflow.Client, opts queueflow.WorkerOptions, fn func(context.Context, *queueflow.Job, numbered) (any, error)) runningWorker {
	worker := f.newWorker(client, opts)
	queueflow.Handle(worker, "work", fn)
	return f.run(worker)
}

func (f *fixture) newWorker(client *queueflow.Client, opts queueflow.WorkerOptions) *queueflow.Worker {
	opts.Logger = slog.New(slog.NewTextHandler(f.t.Output(), nil))
	return client.NewWorker(queue, opts)
}

func (f *fixture) run(worker *queueflow.Worker) runningWorker {
	ctx, cancel := context.WithCancel(f.ctx)
	ended := make(chan error, 1)
	go func() { ended <- worker.Run(ctx) }()
	running := runningWorker{beginStop: cancel, wait: sync.OnceValue(func() error { return <-ended })}
	f.t.Cleanup(func() { _ = running.stop() })
	return running
}

func succeed(context.Context, *queueflow.Job, numbered) (any, error) { return nil, nil }

// gate is a handler that holds each job until the gate opens or its context ends.
type gate struct {
	entered     chan string // job ids
	interrupted chan error  // causes
	opened      chan struct{}
}

func newGate() *gate {
	return &gate{entered: make(chan string, 100), interrupted: make(chan error, 100), opened: make(chan struct{})}
}

func (g *gate) open() { close(g.opened) }

func (g *gate) handle(ctx context.Context, job *queueflow.Job, _ numbered) (any, error) {
	g.entered <- job.ID
	select {
	case <-g.opened:
		return nil, nil
	case <-ctx.Done():
		g.interrupted <- context.Cause(ctx)
		return nil, ctx.Err()
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for !holds() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-f.ctx.Done():
			f.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func receive[T any](f *fixture, from <-chan T) (value T) {
	f.t.Helper()
	select {
	case value = <-from:
	case <-f.ctx.Done():
		f.t.Fatal("gave up waiting to receive")
	}
	return value
}

func collect[T any](f *fixture, seq iter.Seq2[T, error]) (items []T) {
	f.t.Helper()
	for item, err := range seq {
		f.ok(err)
		items = append(items, item)
	}
	return items
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// wantError checks an error's kind, and that its message mentions each phrase.
func wantError(t *testing.T, err, kind error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	wantMention(t, err.Error(), phrases...)
}

func wantMention(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%.300q does not mention %q", text, phrase)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
