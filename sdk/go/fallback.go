package queueflow

import "context"

// otherTasks is the name that the fallback is kept under. No task can have it.
const otherTasks = ""

// HandleOthers makes fn the worker's handler for every task that has none of
// its own. In all else it is like [Handle].
func HandleOthers[P, R any](w *Worker, fn func(ctx context.Context, job *Job, payload P) (R, error)) {
	Handle(w, otherTasks, fn)
}

func (w *Worker) handlerFor(task string) (handler, bool) {
	if handle, ok := w.handlers[task]; ok {
		return handle, true
	}
	handle, ok := w.handlers[otherTasks]
	return handle, ok
}
