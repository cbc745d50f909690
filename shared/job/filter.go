package job

import "cmp"

// Filter chooses a tenant's jobs or dead letters. What is left out matches everything.
type Filter struct {
	Queue         *string `json:"queue,omitzero"`
	Task          *string `json:"task_name,omitzero"`
	CreatedAfter  *Time   `json:"created_after,omitzero" doc:"Inclusive."`
	CreatedBefore *Time   `json:"created_before,omitzero" doc:"Exclusive."`
}

// Check refuses names that nothing could have. A blank one must not widen a bulk action.
func (f *Filter) Check() error {
	return cmp.Or(checkIfSet(CheckQueue, "queue", f.Queue), checkIfSet(CheckName, "task_name", f.Task))
}

func checkIfSet(check func(field, name string) error, field string, name *string) error {
	if name == nil {
		return nil
	}
	return check(field, *name)
}
