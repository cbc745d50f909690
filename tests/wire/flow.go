package wire

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// Flow is a workflow that a test has started. As with [Queue], its methods end
// the test if they fail.
type Flow struct {
	ID     string
	Tenant Client
}

// Statuses are the statuses of a workflow's steps, by name.
type Statuses map[string]StepStatus

// Launch starts a workflow of the steps.
func (q Queue) Launch(t testing.TB, steps ...M) Flow {
	t.Helper()
	return q.LaunchWith(t, nil, steps...)
}

// LaunchWith is [Queue.Launch] with further fields in the request.
func (q Queue) LaunchWith(t testing.TB, fields M, steps ...M) Flow {
	t.Helper()
	return Flow{ID: q.Tenant.CreateWorkflow(Define(steps...).With(fields)).OK(t).WorkflowID, Tenant: q.Tenant}
}

// Gather waits for n jobs and leases them. No more may become claimable with them.
func (q Queue) Gather(t testing.TB, n int) (leases Leases) {
	t.Helper()
	for len(leases) < n {
		request := M{"max_jobs": n + 1, "wait_secs": LongestWait, "lease_secs": 600}
		leases = append(leases, q.Worker.Exchange(q.Name, request).OK(t).Jobs...)
	}
	if len(leases) != n {
		t.Fatalf("leased the steps %q from %s, want %d", leases.Steps(), q.Name, n)
	}
	return leases
}

// ClaimSteps leases the jobs of the named steps and returns them in that order.
// No other job may become claimable with them.
func (q Queue) ClaimSteps(t testing.TB, names ...string) Leases {
	t.Helper()
	leases := q.Gather(t, len(names))
	slices.SortStableFunc(leases, func(a, b Lease) int {
		return slices.Index(names, a.Job.WorkflowStepID) - slices.Index(names, b.Job.WorkflowStepID)
	})
	if !slices.Equal(leases.Steps(), names) {
		t.Fatalf("leased the steps %q, want %q", leases.Steps(), names)
	}
	return leases
}

// CompleteStep completes the next job, which must be the named step's, and
// returns it as it was leased.
func (q Queue) CompleteStep(t testing.TB, name string, result any) Job {
	t.Helper()
	lease := q.ClaimSteps(t, name)[0]
	q.Worker.Complete(lease, result).OK(t)
	return lease.Job
}

// FailStep is [Queue.CompleteStep] for a job that fails for good, with "boom".
func (q Queue) FailStep(t testing.TB, name string) Job {
	t.Helper()
	lease := q.ClaimSteps(t, name)[0]
	q.Worker.Fail(lease, "boom", Permanent).OK(t)
	return lease.Job
}

// Steps returns the step that each leased job belongs to, in order.
func (ls Leases) Steps() []string {
	return Map(ls, func(l Lease) string { return l.Job.WorkflowStepID })
}

// Index returns the job's place in its fan-out, or 0 if it is in none.
func (j Job) Index(t testing.TB) int {
	t.Helper()
	var metadata struct {
		Index int `json:"fan_out_index"`
	}
	if err := json.Unmarshal([]byte(j.Metadata), &metadata); err != nil {
		t.Fatalf("metadata of job %s: %v", j.ID, err)
	}
	return metadata.Index
}

// Get reads the workflow.
func (f Flow) Get(t testing.TB) Workflow {
	t.Helper()
	return f.Tenant.Workflow(f.ID).OK(t)
}

// Await returns the workflow once it has the status.
func (f Flow) Await(t testing.TB, status WorkflowStatus) (workflow Workflow) {
	t.Helper()
	Eventually(t, "workflow "+f.ID+" is "+string(status), func() bool {
		workflow = f.Get(t)
		return workflow.Status == status
	})
	return workflow
}

// Step reads the state of one step.
func (f Flow) Step(t testing.TB, name string) StepState {
	t.Helper()
	steps := f.Tenant.Steps(f.ID).OK(t).Steps
	i := slices.IndexFunc(steps, func(s StepState) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("workflow %s has no step %q", f.ID, name)
	}
	return steps[i]
}

// AwaitStep returns the state of a step once it has the status.
func (f Flow) AwaitStep(t testing.TB, name string, status StepStatus) (step StepState) {
	t.Helper()
	Eventually(t, "step "+name+" is "+string(status), func() bool {
		step = f.Step(t, name)
		return step.Status == status
	})
	return step
}

// Child returns the sub-workflow that a step has started.
func (f Flow) Child(t testing.TB, name string) Flow {
	t.Helper()
	f.ID = f.Step(t, name).ChildWorkflowID
	if f.ID == "" {
		t.Fatalf("step %q has no sub-workflow", name)
	}
	return f
}

// Is ends the test unless the workflow and all its steps have these statuses now.
func (f Flow) Is(t testing.TB, status WorkflowStatus, steps Statuses) {
	t.Helper()
	gotStatus, gotSteps := f.Get(t).Status, Statuses{}
	for _, step := range f.Tenant.Steps(f.ID).OK(t).Steps {
		gotSteps[step.Name] = step.Status
	}
	if gotStatus != status || !maps.Equal(gotSteps, steps) {
		t.Fatalf("the workflow is %s with %v, want %s with %v", gotStatus, gotSteps, status, steps)
	}
}

// Reaches is [Flow.Await] followed by [Flow.Is].
func (f Flow) Reaches(t testing.TB, status WorkflowStatus, steps Statuses) Workflow {
	t.Helper()
	workflow := f.Await(t, status)
	f.Is(t, status, steps)
	return workflow
}
