package queueflow

import (
	"slices"
	"time"
)

// StepSpec describes one step of a [WorkflowSpec]. Begin with [TaskStep],
// [SubWorkflowStep], [SignalStep] or [SleepStep]. The methods return a changed
// copy, so they chain. Durations round up to whole seconds.
type StepSpec struct {
	wire createStep
}

type createStep struct {
	Name string `json:"name"`
	createJob
	DependsOn         []string        `json:"depends_on,omitzero"`
	OnFailure         FailurePolicy   `json:"on_failure,omitzero"`
	When              *Condition      `json:"when,omitzero"`
	FanOut            *FanOut         `json:"fan_out,omitzero"`
	Workflow          *createWorkflow `json:"workflow,omitzero"`
	Signal            *string         `json:"signal,omitzero"`
	SignalTimeoutSecs int             `json:"signal_timeout_secs,omitzero"`
	SleepSecs         *int            `json:"sleep_secs,omitzero"`
}

// TaskStep runs a job, whose result becomes the step's. The workflow decides
// when and how often, so the server refuses a RunAt, a Dedupe or an IdempotencyKey.
// Tags go on the [WorkflowSpec].
func TaskStep(name string, job JobSpec) StepSpec {
	return StepSpec{createStep{Name: name, createJob: job.wire()}}
}

// SubWorkflowStep runs another workflow, whose final context becomes the step's
// result. The child's context starts as its own Context, overlaid by payload,
// which may be nil, and with the parent's context under "_parent".
func SubWorkflowStep(name string, child WorkflowSpec, payload any) StepSpec {
	return StepSpec{createStep{Name: name, createJob: createJob{Payload: payload}, Workflow: child.wire()}}
}

// SignalStep waits for [Workflows.Signal] to supply its result. Once timeout
// has passed, it completes with {"timed_out": true}; zero means never.
func SignalStep(name, signal string, timeout time.Duration) StepSpec {
	return StepSpec{createStep{Name: name, Signal: &signal, SignalTimeoutSecs: wholeSeconds(timeout)}}
}

// SleepStep waits for up to 30 days, and needs no worker to do so.
func SleepStep(name string, d time.Duration) StepSpec {
	return StepSpec{createStep{Name: name, SleepSecs: new(wholeSeconds(d))}}
}

// After adds to the steps that must succeed before this one starts.
func (s StepSpec) After(steps ...string) StepSpec {
	s.wire.DependsOn = slices.Concat(s.wire.DependsOn, steps)
	return s
}

// When skips the step unless the condition holds once the step is ready. The
// steps after it run either way.
func (s StepSpec) When(condition Condition) StepSpec {
	s.wire.When = &condition
	return s
}

// FailurePolicy is what a step's failure does to its workflow.
type FailurePolicy string

// The failure policies.
const (
	Halt     FailurePolicy = "halt"     // cancel every unfinished step and fail the workflow
	Continue FailurePolicy = "continue" // skip the steps after this one and run the rest
	Skip     FailurePolicy = "skip"     // the same, but the step counts as skipped, not failed
)

// OnFailure sets the step's policy, which is [Halt] by default.
func (s StepSpec) OnFailure(policy FailurePolicy) StepSpec {
	s.wire.OnFailure = policy
	return s
}

// FanOut says which array a step runs over.
type FanOut struct {
	Path     Path   `json:"path"`
	ItemKey  string `json:"item_key,omitzero"`  // the item's name in each payload; default "item"
	MaxItems int    `json:"max_items,omitzero"` // a longer array fails the step; default and at most 10,000
}

// FanOut makes a task step run one job for each item of an array in the
// context. See [FanOutItem] and [FanOutResults].
func (s StepSpec) FanOut(over FanOut) StepSpec {
	s.wire.FanOut = &over
	return s
}
