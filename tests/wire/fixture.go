package wire

import (
	"crypto/rand"
	"maps"
	"slices"
	"testing"
	"time"
)

// LongestWait is the longest that the server lets a poll wait, in seconds.
const LongestWait = 30

// Queue is a queue that one test has to itself, with a tenant that fills it
// and a worker that drains it. Its methods are the steps that set a scene, and
// end the test if they fail.
type Queue struct {
	Name   string
	Tenant Client
	Worker Client
}

// NewQueue returns a queue with a name that nothing else uses.
func NewQueue(tenant, worker Client) Queue {
	return Queue{Name: "queue-" + rand.Text(), Tenant: tenant, Worker: worker}
}

// Option changes the request that creates a job. An [M] sets its fields and a
// [Config] those of its config.
type Option interface{ apply(job M) }

// Config is the config in a request.
type Config map[string]any

func (m M) apply(job M)      { maps.Copy(job, m) }
func (c Config) apply(job M) { maps.Copy(job["config"].(Config), c) }

// RunIn delays a job by d, or backdates it if d is negative.
func RunIn(d time.Duration) M { return M{"run_at": time.Now().Add(d)} }

// RetryAtOnce makes a job claimable as soon as an attempt has failed.
var RetryAtOnce = Config{"retry_delay_secs": 0}

// Permanent makes a failure final.
var Permanent = M{"retryable": false}

// Job returns a request for a job on q.
func (q Queue) Job(options ...Option) M {
	job := M{"task_name": "work", "config": Config{"queue": q.Name}}
	for _, option := range options {
		option.apply(job)
	}
	return job
}

// Jobs returns n requests for a job on q.
func (q Queue) Jobs(n int, options ...Option) []M {
	return slices.Repeat([]M{q.Job(options...)}, n)
}

// Enqueue creates a job and returns its id.
func (q Queue) Enqueue(t testing.TB, options ...Option) string {
	t.Helper()
	return q.Tenant.Create(q.Job(options...)).OK(t).JobID
}

// Fill creates n jobs in one batch and returns their ids.
func (q Queue) Fill(t testing.TB, n int, options ...Option) []string {
	t.Helper()
	return q.Tenant.CreateBatch(q.Jobs(n, options...)...).OK(t).JobIDs
}

// Get reads a job.
func (q Queue) Get(t testing.TB, id string) Job {
	t.Helper()
	return q.Tenant.Job(id).OK(t)
}

// Await returns a job once it has the status.
func (q Queue) Await(t testing.TB, id string, status Status) (job Job) {
	t.Helper()
	Eventually(t, "job "+id+" is "+string(status), func() bool {
		job = q.Get(t, id)
		return job.Status == status
	})
	return job
}

// Claim waits for the next job and leases it, for longer than any test runs
// unless fields say otherwise.
func (q Queue) Claim(t testing.TB, fields ...M) Lease {
	t.Helper()
	request := merge(M{"wait_secs": LongestWait, "lease_secs": 600}, fields...)
	leases := q.Worker.Lease(q.Name, request).OK(t).Jobs
	if len(leases) != 1 {
		t.Fatalf("leased %d jobs from %s, want 1", len(leases), q.Name)
	}
	return leases[0]
}

// Take leases up to n jobs that are claimable now.
func (q Queue) Take(t testing.TB, n int) Leases {
	t.Helper()
	return q.Worker.Exchange(q.Name, M{"max_jobs": n, "lease_secs": 600}).OK(t).Jobs
}

// Start creates a job and leases it. Nothing else may be claimable.
func (q Queue) Start(t testing.TB, options ...Option) Lease {
	t.Helper()
	q.Enqueue(t, options...)
	return q.Claim(t)
}

// Report sends reports through an exchange that claims nothing.
func (q Queue) Report(t testing.TB, reports ...M) Exchanged {
	t.Helper()
	return q.Worker.Exchange(q.Name, M{"reports": reports}).OK(t)
}

// Poll starts the longest possible poll for one job.
func (q Queue) Poll() Call[Leased] {
	return Begin(q.Worker, func(worker Client) Reply[Leased] {
		return worker.Lease(q.Name, M{"wait_secs": LongestWait, "lease_secs": 600})
	})
}

// WaitFor starts the longest possible wait for a job to end.
func (q Queue) WaitFor(id string) Call[Job] {
	return Begin(q.Tenant, func(tenant Client) Reply[Job] { return tenant.Wait(id, LongestWait) })
}
