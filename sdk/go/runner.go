package queueflow

import (
	"errors"
	"fmt"
	"runtime/debug"
)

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
		finished <- finishedJob{current, w.runJob(current)}
		current = nil
	}
}

func (w *Worker) runJob(job *heldJob) Report {
	if job.Err() != nil {
		return job.abandoned() // cancelled or lost while it was prefetched
	}
	handle, known := w.handlerFor(job.Job.Task)
	if !known {
		return w.unknownTask(job.Lease)
	}

	result, err := handle(job, &job.Job)
	if err == nil {
		report, err := job.Completed(result)
		if err != nil {
			return job.Failed(Permanent(err))
		}
		report.Enqueue = job.journal.Load().takeFollowUps()
		return report
	}
	switch snooze, snoozed := errors.AsType[snoozeError](err); {
	case errors.Is(err, ErrTimedOut) && job.timedOut():
		return job.Failed(err)
	case job.timedOut():
		return job.Failed(fmt.Errorf("%w: %w", ErrTimedOut, err))
	case snoozed:
		return job.Released(snooze.delay)
	case job.Err() != nil && !isPermanent(err):
		return job.Released(0) // we interrupted it, so the job is not to blame
	default:
		return job.Failed(err)
	}
}

func (w *Worker) unknownTask(lease *Lease) Report {
	if w.opts.UnknownTaskDelay > 0 {
		return lease.Released(w.opts.UnknownTaskDelay)
	}
	report := lease.Failed(Permanent(fmt.Errorf("no handler for task %q", lease.Job.Task)))
	report.Reason = ReasonHandlerNotFound
	return report
}
