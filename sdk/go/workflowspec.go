package queueflow

import (
	"time"

	"github.com/go-json-experiment/json"
)

// WorkflowSpec describes a workflow to create. Name and Steps are required. The
// server checks the graph, and its refusal names the step at fault.
type WorkflowSpec struct {
	Name     string
	Steps    []StepSpec
	Context  any            // what the context starts as; must encode as a JSON object
	Metadata map[string]any // kept with the workflow for the application's own use
	Tags     []string       // for filters; the steps' jobs inherit them
	Timeout  time.Duration  // the workflow fails if it runs for longer; zero means never

	// IdempotencyKey makes a repeat return the first workflow's id. It also lets
	// the client resend the call when an answer is lost. A sub-workflow has no use for one.
	IdempotencyKey string
}

type createWorkflow struct {
	Name        string         `json:"name"`
	Steps       []createStep   `json:"steps"`
	Context     any            `json:"context,omitzero"`
	Metadata    map[string]any `json:"metadata,omitzero"`
	Tags        []string       `json:"tags,omitzero"`
	TimeoutSecs int            `json:"timeout_secs,omitzero"`

	// Not for a sub-workflow.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	Traceparent    string `json:"traceparent,omitzero"`
}

func (s *WorkflowSpec) wire() *createWorkflow {
	steps := make([]createStep, len(s.Steps))
	for i := range steps {
		steps[i] = s.Steps[i].wire
	}
	return &createWorkflow{
		Name:        s.Name,
		Steps:       steps,
		Context:     s.Context,
		Metadata:    s.Metadata,
		Tags:        s.Tags,
		TimeoutSecs: wholeSeconds(s.Timeout),
	}
}

func (s *WorkflowSpec) encode(traceparent string) ([]byte, error) {
	if !validUTF8(s.IdempotencyKey) {
		return nil, invalidf("IdempotencyKey must be valid UTF-8")
	}
	wire := s.wire()
	wire.IdempotencyKey, wire.Traceparent = s.IdempotencyKey, traceparent
	body, err := json.Marshal(wire, valueJSON)
	if err != nil {
		return nil, invalidf("encoding the workflow: %w", err)
	}
	if len(body) > maxRequestBytes {
		return nil, invalidf("the workflow is %d bytes, too large for a request of 2 MiB", len(body))
	}
	return body, nil
}
