package queueflow

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNoResult means that a step had not completed when the job was scheduled:
// it was skipped, or it is not upstream of the job's own step.
var ErrNoResult = errors.New("queueflow: no result")

// FanOutItem is the payload of a fan-out's job, with the default ItemKey. Take
// it as a handler's payload, or embed it beside the step's own fields.
type FanOutItem[T any] struct {
	Item  T   `json:"item"`
	Index int `json:"_index"` // from 0
}

// StepResult returns the result of an upstream step of the job's workflow, or
// an entry that its context began with. T is the type that the step's handler
// returned: a result that was wrapped as {"value": ...} is unwrapped.
//
// Errors are [Permanent], since a retry would see the same context.
func StepResult[T any](job *Job, step string) (result T, err error) {
	var payload struct {
		Context map[string]jsontext.Value `json:"_context"`
	}
	if err := json.Unmarshal(job.Payload, &payload, wireJSON); err != nil {
		return result, Permanent(fmt.Errorf("reading the workflow's context: %w", err))
	}
	raw, ok := payload.Context[step]
	if !ok {
		return result, Permanent(fmt.Errorf("%w from step %q", ErrNoResult, step))
	}
	if result, err = decodeResult[T](raw); err != nil {
		return result, Permanent(fmt.Errorf("the result of step %q does not fit %T: %w", step, result, err))
	}
	return result, nil
}

// FanOutResults is [StepResult] for a fan-out: it returns each item's result, in the items' order.
func FanOutResults[T any](job *Job, step string) ([]T, error) {
	stored, err := StepResult[struct {
		Results []jsontext.Value `json:"results"`
	}](job, step)
	if err != nil {
		return nil, err
	}
	if stored.Results == nil {
		return nil, Permanent(fmt.Errorf("step %q is not a fan-out", step))
	}
	results := make([]T, len(stored.Results))
	for i, raw := range stored.Results {
		if results[i], err = decodeResult[T](raw); err != nil {
			return nil, Permanent(fmt.Errorf("result %d of step %q does not fit %T: %w", i, step, results[i], err))
		}
	}
	return results, nil
}
