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
	if s.Config != nil {
		step.Config = new(s.Config.Full())
	}
	if w := s.Workflow; w != nil {
		step.Workflow = &SubWorkflow{w.Name, Show(w.Steps), w.Context, w.Metadata, w.TimeoutSecs}
	}
	if s.Signal != nil || s.SleepSecs != nil {
		step.Metadata = job.With(s.Metadata, job.MemberOf(job.ReservedKey, struct {
			Signal            *string `json:"signal,omitzero"`
			SignalTimeoutSecs *int32  `json:"signal_timeout_secs,omitzero"`
			SleepSecs         *int32  `json:"sleep_secs,omitzero"`
		}{s.Signal, s.SignalTimeoutSecs, s.SleepSecs}))
	}
	return step
}
