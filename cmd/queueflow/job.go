package main

import (
	"strings"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type jobCommands struct {
	connection `group:"Server"`

	Create     jobCreate     `cmd:"" help:"Create a job and print its id, or create one for each line of a file."`
	Get        jobGet        `cmd:"" help:"Show a job."`
	List       jobList       `cmd:"" help:"List jobs."`
	Attempts   jobAttempts   `cmd:"" help:"Show a job's deliveries, logs and progress."`
	Explain    jobExplain    `cmd:"" help:"Say why a job is not running."`
	Wait       jobWait       `cmd:"" help:"Wait for a job to end, and show it."`
	Watch      jobWatch      `cmd:"" help:"Print each change of a job's status until it ends."`
	Promote    jobPromote    `cmd:"" help:"Make a delayed or retrying job due now."`
	Cancel     jobCancel     `cmd:"" help:"Cancel a job."`
	CancelMany jobCancelMany `cmd:"" help:"Cancel the unfinished jobs that match."`
	Delete     jobDelete     `cmd:"" help:"Delete a finished job."`
	DeleteMany jobDeleteMany `cmd:"" help:"Delete the finished jobs that match."`
}

type jobID struct {
	ID string `arg:"" help:"The job's id."`
}

type jobGet struct{ jobID }

func (c *jobGet) Run(r *remote) error { return r.Record(r.Jobs.Get(r, c.ID)) }

type jobList struct {
	jobFilter `group:"Filter"`
	paging    `group:"Paging"`
}

func (c *jobList) Run(r *remote) error {
	listing := output.Listing{Name: "jobs", Columns: []string{"id", "queue_name", "task_name", "status", "created_at"}}
	return printPage(r, &c.paging, listing, r.Jobs.List(r, c.jobs(), c.order()), c.counter(r))
}

func (f *jobFilter) counter(r *remote) func() (int, error) {
	return func() (int, error) { return r.Jobs.Count(r, f.jobs()) }
}

type jobAttempts struct{ jobID }

func (c *jobAttempts) Run(r *remote) error {
	history, err := r.Jobs.History(r, c.ID)
	if !r.Tables() {
		return r.Record(history, err)
	}
	listing := output.Listing{Columns: []string{"number", "outcome", "started_at", "ended_at", "error"}}
	err = output.Slice(r.Printer, listing, history.Attempts, err)
	for _, attempt := range history.Attempts {
		if len(attempt.Logs) > 0 {
			err = r.Tell(err, "\nLog of attempt %d:\n  %s", attempt.Number, strings.Join(attempt.Logs, "\n  "))
		}
	}
	if history.Progress != nil {
		err = r.Tell(err, "\nProgress: %s", history.Progress)
	}
	return err
}

type jobExplain struct{ jobID }

func (c *jobExplain) Run(r *remote) error { return r.Record(r.Jobs.Explain(r, c.ID)) }

type jobWait struct {
	jobID
	patience
}

func (c *jobWait) Run(r *remote) error {
	return c.limit(r, func(r *remote) error { return awaitJob(r, c.ID) })
}

func awaitJob(r *remote, id string) error {
	job, err := r.Jobs.Wait(r, id)
	if err = r.Record(job, err); err != nil {
		return err
	}
	return verdict("job", job.Status, job.Error)
}

type jobWatch struct {
	jobID
	patience
}

func (c *jobWatch) Run(r *remote) error {
	return c.limit(r, func(r *remote) error {
		var last queueflow.Job
		for job, err := range r.Jobs.Watch(r, c.ID) {
			if err != nil {
				return err
			}
			last = *job
			detail := "error_message"
			if job.Result != nil {
				detail = "result"
			}
			if err := r.Event(job, "status", detail); err != nil {
				return err
			}
		}
		return verdict("job", last.Status, last.Error)
	})
}

type jobPromote struct{ jobID }

func (c *jobPromote) Run(r *remote) error {
	return r.Tell(r.Jobs.Promote(r, c.ID), "Job %s is due now.", c.ID)
}

type jobCancel struct{ jobID }

func (c *jobCancel) Run(r *remote) error {
	return r.Tell(r.Jobs.Cancel(r, c.ID), "Cancelled job %s.", c.ID)
}

type jobDelete struct{ jobID }

func (c *jobDelete) Run(r *remote) error {
	return r.Tell(r.Jobs.Delete(r, c.ID), "Deleted job %s.", c.ID)
}

type jobCancelMany struct {
	jobFilter `group:"Filter"`
	bulk
}

func (c *jobCancelMany) Run(r *remote) error {
	count, err := c.repeat(c.counter(r), func(limit int) (int, error) { return r.Jobs.CancelMany(r, c.jobs(), limit) })
	return r.Record(map[string]int{"cancelled": count}, err)
}

type jobDeleteMany struct {
	jobFilter `group:"Filter"`
	bulk
}

func (c *jobDeleteMany) Run(r *remote) error {
	count, err := c.repeat(c.counter(r), func(limit int) (int, error) { return r.Jobs.DeleteMany(r, c.jobs(), limit) })
	return r.Record(map[string]int{"deleted": count}, err)
}
