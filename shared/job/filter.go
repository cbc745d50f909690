package job

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/queueflow/queueflow/shared/fault"
)

// maxSearchBytes bounds the text that errors are searched for.
const maxSearchBytes = 1024

// Filter chooses a tenant's jobs or dead letters. What is left out matches everything.
type Filter struct {
	Queue          *string `json:"queue,omitzero"`
	Task           *string `json:"task_name,omitzero"`
	Key            *string `json:"key,omitzero" doc:"The job's config.key."`
	Tag            *string `json:"tag,omitzero" doc:"One of the job's tags."`
	WorkflowID     *ID     `json:"workflow_id,omitzero" doc:"The workflow's own jobs, without those of its sub-workflows."`
	IdempotencyKey *string `json:"idempotency_key,omitzero"`
	CreatedAfter   *Time   `json:"created_after,omitzero" doc:"Inclusive."`
	CreatedBefore  *Time   `json:"created_before,omitzero" doc:"Exclusive."`
}

// Check refuses names that nothing could have. A blank one must not widen a bulk action.
func (f *Filter) Check() error {
	return cmp.Or(
		checkIfSet(CheckQueue, "queue", f.Queue), checkIfSet(CheckName, "task_name", f.Task),
		checkIfSet(CheckName, "key", f.Key), checkIfSet(CheckName, "tag", f.Tag),
		checkIfSet(CheckName, "idempotency_key", f.IdempotencyKey))
}

// CheckSearch is laxer than CheckName, since errors have line breaks and replacement characters.
func CheckSearch(field, text string) error {
	switch {
	case len(text) > maxSearchBytes:
		return fault.Invalidf("%s is %d bytes; the limit is %d", field, len(text), maxSearchBytes)
	case strings.TrimSpace(text) == "":
		return fault.Invalidf("%s must not be blank", field)
	}
	return checkStorable(field, text)
}

func checkStorable(field, text string) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.Invalidf("%s must be valid UTF-8 with no NUL character", field)
	}
	return nil
}

func checkIfSet(check func(field, name string) error, field string, name *string) error {
	if name == nil {
		return nil
	}
	return check(field, *name)
}
