package workflow

import "github.com/queueflow/queueflow/shared/job"

// Step is a step's definition as the API shows it.
type Step struct {
	Name      string       `json:"name"`
	Task      string       `json:"task_name"`
	Payload   job.Object   `json:"payload"`
	DependsOn []string     `json:"depends_on"`
	Config    *job.Config  `json:"config,omitzero"`
	OnSuccess Policy       `json:"on_success" enum:"continue"`
	OnFailure Policy       `json:"on_failure" enum:"halt,skip,continue"`
	Metadata  job.Object   `json:"metadata" doc:"A signal or sleep step shows its settings under queueflow."`
	Queue     *string      `json:"queue,omitzero"`
	When      *Condition   `json:"when,omitzero"`
	FanOut    *FanOut      `json:"fan_out,omitzero"`
	Workflow  *SubWorkflow `json:"workflow,omitzero"`
}

// SubWorkflow is a sub-workflow's definition as the API shows it.
type SubWorkflow struct {
	Name        string     `json:"name"`
	Steps       []Step     `json:"steps"`
	Context     job.Object `json:"context"`
	Metadata    job.Object `json:"metadata"`
	TimeoutSecs *int32     `json:"timeout_secs,omitzero"`
}

// Show converts cleaned steps for a reply.
func Show(steps []CreateStep) []Step {
	shown := make([]Step, len(steps))
	for i := range steps {
		shown[i] = steps[i].show()
	}
	return shown
}

func (s *CreateStep) show() Step {
	step := Step{
		Name: s.Name, Task: s.Task, Payload: s.Payload, DependsOn: s.DependsOn, OnSuccess: Continue,
		OnFailure: s.OnFailure, Metadata: s.Metadata, Queue: s.Queue, When: s.When, FanOut: s.FanOut,
	}
	extras := struct {
		job.Controls
		Signal            *string `json:"signal,omitzero"`
		SignalTimeoutSecs *int32  `json:"signal_timeout_secs,omitzero"`
		SleepSecs         *int32  `json:"sleep_secs,omitzero"`
	}{Signal: s.Signal, SignalTimeoutSecs: s.SignalTimeoutSecs, SleepSecs: s.SleepSecs}
	if s.Config != nil {
		step.Config, extras.Controls = new(s.Config.Full()), s.Config.Controls
	}
	step.Metadata = job.WithExtras(s.Metadata, job.Encode(&extras))
	if w := s.Workflow; w != nil {
		metadata := job.WithExtras(w.Metadata, job.Encode(&job.Extras{Tags: w.Tags}))
		step.Workflow = &SubWorkflow{w.Name, Show(w.Steps), w.Context, metadata, w.TimeoutSecs}
	}
	return step
}
