package queueflow

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// heldJob is a job from its claim until the server acknowledges its outcome.
type heldJob struct {
	*Lease
	ctx     context.Context // the handler's
	cancel  context.CancelCauseFunc
	outcome Report // the coordinator's alone; no Action until the job is finished
}

// finishedJob is a runner's message to the coordinator.
type finishedJob struct {
	job     *heldJob
	outcome Report
}

// runJobs is a runner: one of the goroutines that call handlers. It works until
// todo is closed. A handler that panics or calls runtime.Goexit takes the
// goroutine with it, so on its way out a runner starts its own replacement.
func (w *Worker) runJobs(todo <-chan *heldJob, finished chan<- finishedJob) {
	var current *heldJob
	defer func() {
		if current == nil {
			return
		}
		cause := recover()
		if cause == nil {
			cause = "the handler called runtime.Goexit"
		}
		err := fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		w.log.Error("queueflow: handler panicked", "job", current.Job.ID, "task", current.Job.Task, "error", err)
		finished <- finishedJob{current, current.Failed(err)}
		go w.runJobs(todo, finished)
	}()

	for current = range todo {
		finished <- finishedJob{current, w.runJob(current.ctx, current.Lease)}
		current = nil
	}
}

func (w *Worker) runJob(ctx context.Context, lease *Lease) Report {
	if ctx.Err() != nil {
		return lease.Released(0) // cancelled or lost while it was prefetched
	}
	handle, known := w.handlers[lease.Job.Task]
	if !known {
		return w.unknownTask(lease)
	}

	result, err := handle(ctx, &lease.Job)
	if err == nil {
		report, err := lease.Completed(result)
		if err != nil {
			return lease.Failed(Permanent(err))
		}
		return report
	}
	if snooze, ok := errors.AsType[snoozeError](err); ok {
		return lease.Released(snooze.delay)
	}
	if ctx.Err() != nil && !isPermanent(err) {
		return lease.Released(0) // we interrupted it, so the job is not to blame
	}
	return lease.Failed(err)
}

func (w *Worker) unknownTask(lease *Lease) Report {
	if w.opts.UnknownTaskDelay > 0 {
		return lease.Released(w.opts.UnknownTaskDelay)
	}
	report := lease.Failed(Permanent(fmt.Errorf("no handler for task %q", lease.Job.Task)))
	report.Reason = ReasonHandlerNotFound
	return report
}
