package main

import (
	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type deadLetters struct {
	connection `group:"Server"`

	List       letterList       `cmd:"" help:"List dead letters."`
	Groups     letterGroups     `cmd:"" help:"Count the unreplayed dead letters by task and error."`
	Get        letterGet        `cmd:"" help:"Show a dead letter."`
	Replay     letterReplay     `cmd:"" help:"Run a dead letter again as a new job, and print that job's id."`
	ReplayMany letterReplayMany `cmd:"" help:"Replay the dead letters that match."`
	Delete     letterDelete     `cmd:"" help:"Delete a dead letter and its job."`
}

type letterID struct {
	ID int64 `arg:"" help:"The dead letter's number."`
}

type letterList struct {
	letterFilter `group:"Filter"`
	Replayed     *bool `group:"Filter" negatable:"" help:"Only those that were replayed, or were not."`
	paging       `group:"Paging"`
}

func (c *letterList) Run(r *remote) error {
	filter := c.letters(c.Replayed)
	listing := output.Listing{Name: "dead_letters", Columns: []string{"id", "queue_name", "task_name", "created_at", "replayed_at", "error_message"}}
	return printPage(r, &c.paging, listing, r.DeadLetters.List(r, filter, c.order()), func() (int, error) { return r.DeadLetters.Count(r, filter) })
}

type letterGroups struct {
	letterFilter `group:"Filter"`
	Replayed     *bool `group:"Filter" help:"Count the replayed ones instead."`
}

func (c *letterGroups) Run(r *remote) error {
	groups, more, err := r.DeadLetters.Groups(r, c.letters(c.Replayed))
	listing := output.Listing{Name: "groups", Columns: []string{"count", "task_name", "newest_at", "error_message"}}
	listing.Footer = func() (_ any, line string) {
		if more {
			line = "Smaller groups are left out."
		}
		return pageFooter{HasMore: more}, line
	}
	return output.Slice(r.Printer, listing, groups, err)
}

type letterGet struct{ letterID }

func (c *letterGet) Run(r *remote) error { return r.Record(r.DeadLetters.Get(r, c.ID)) }

type letterReplay struct{ letterID }

func (c *letterReplay) Run(r *remote) error {
	id, err := r.DeadLetters.Replay(r, c.ID)
	return r.Field("job_id", id, err)
}

type letterReplayMany struct {
	letterFilter `group:"Filter"`
	bulk
	SpreadSecs int32 `placeholder:"SECS" help:"Spread the new jobs over this long."`
}

func (c *letterReplayMany) Run(r *remote) error {
	filter := c.letters(new(false))
	var replays []queueflow.Replay
	_, err := c.repeat(func() (int, error) { return r.DeadLetters.Count(r, filter) }, func(limit int) (int, error) {
		batch, err := r.DeadLetters.ReplaySpread(r, filter, limit, seconds(c.SpreadSecs))
		replays = append(replays, batch...)
		return len(batch), err
	})
	return output.Slice(r.Printer, output.Listing{Name: "results", Columns: []string{"dead_letter_id", "job_id", "error"}}, replays, err)
}

type letterDelete struct{ letterID }

func (c *letterDelete) Run(r *remote) error {
	return r.Tell(r.DeadLetters.Delete(r, c.ID), "Deleted dead letter %d and its job.", c.ID)
}
