package queueflow

import (
	"context"
	"testing"
)

func TestHandleOthersTakesOnlyTasksWithNoHandler(t *testing.T) {
	answer := func(name string) func(context.Context, *Job, struct{}) (string, error) {
		return func(context.Context, *Job, struct{}) (string, error) { return name, nil }
	}
	w := new(Client).NewWorker("default", WorkerOptions{})
	HandleOthers(w, answer("fallback"))
	Handle(w, "known", answer("own"))

	for task, want := range map[string]string{"known": "own", "unknown": "fallback"} {
		handle, ok := w.handlerFor(task)
		if !ok {
			t.Fatalf("%s has no handler", task)
		}
		if got, err := handle(t.Context(), &Job{Payload: []byte("{}")}); got != want {
			t.Errorf("%s: got %v, %v; want %s", task, got, err, want)
		}
	}
}
