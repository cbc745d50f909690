package main

import (
	"errors"
	"time"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type queues struct {
	connection `group:"Server"`

	List     queueList     `cmd:"" help:"List queues and their backlogs."`
	Pause    queuePause    `cmd:"" help:"Stop a queue's jobs from starting."`
	Resume   queueResume   `cmd:"" help:"Resume a paused queue."`
	Settings queueSettings `cmd:"" help:"Show a queue's limits, after changing those that are given."`
	Key      queueKey      `cmd:"" help:"Show one key's own limits, after changing those that are given."`
	Events   queueEvents   `cmd:"" help:"Print every change of status on a queue, until interrupted."`
}

type queueName struct {
	Queue string `arg:"" help:"The queue's name."`
}

type queueList struct{}

func (*queueList) Run(r *remote) error {
	all, err := r.Queues.List(r)
	columns := []string{"queue", "paused", "pending", "scheduled", "running", "oldest_pending_age_secs"}
	return output.Slice(r.Printer, output.Listing{Name: "queues", Columns: columns}, all, err)
}

type queuePause struct {
	queueName
	Until future `placeholder:"TIME" help:"Resume at an RFC 3339 time, or after a duration such as 30m."`
}

func (c *queuePause) Run(r *remote) error {
	if c.Until.at.IsZero() {
		return r.Record(r.Queues.Pause(r, c.Queue))
	}
	return r.Record(r.Queues.PauseUntil(r, c.Queue, c.Until.at))
}

type queueResume struct{ queueName }

func (c *queueResume) Run(r *remote) error { return r.Record(r.Queues.Resume(r, c.Queue)) }

// limits are the flags that a queue and a key share.
type limits struct {
	Concurrency *int  `placeholder:"N" help:"Most jobs running at once; 0 is no limit."`
	Rate        *rate `placeholder:"N/PERIOD" help:"Most starts in a period, such as 100/1m; 0 is no limit."`
	Reset       bool  `help:"Drop every setting that is not given."`
}

type queueSettings struct {
	queueName
	limits
	KeyConcurrency *int            `placeholder:"N" help:"Like --concurrency, for each key."`
	KeyRate        *rate           `placeholder:"N/PERIOD" help:"Like --rate, for each key."`
	FIFO           *queueflow.FIFO `name:"fifo" enum:"skip,hold,off" placeholder:"MODE" help:"Run each key's jobs in order; after a dead one, skip or hold. Or off."`
	Events         *bool           `negatable:"" help:"Keep a feed for \"queue events\"."`
}

func (c *queueSettings) Run(r *remote) error {
	old, err := r.Queues.Settings(r, c.Queue)
	settings := old
	if c.Reset {
		settings = queueflow.QueueSettings{}
	}
	update(&settings.Concurrency, c.Concurrency)
	update(&settings.Rate, (*queueflow.Rate)(c.Rate))
	update(&settings.KeyConcurrency, c.KeyConcurrency)
	update(&settings.KeyRate, (*queueflow.Rate)(c.KeyRate))
	update(&settings.Events, c.Events)
	if update(&settings.FIFO, c.FIFO); settings.FIFO == "off" {
		settings.FIFO = ""
	}
	if err == nil && settings != old {
		err = r.Queues.SetSettings(r, c.Queue, settings)
	}
	return printSettings(r, settings, err)
}

type queueKey struct {
	queueName
	Key string `arg:"" help:"The key."`
	limits
	PausedUntil future `placeholder:"TIME" help:"Pause the key until an RFC 3339 time, or for a duration such as 30m; 0 resumes it."`
}

func (c *queueKey) Run(r *remote) error {
	var none queueflow.KeySettings
	old, err := r.Queues.KeySettings(r, c.Queue, c.Key)
	if err != nil && !errors.Is(err, queueflow.ErrNotFound) {
		return err
	}
	settings := old
	if c.Reset {
		settings = none
	}
	update(&settings.Concurrency, c.Concurrency)
	update(&settings.Rate, (*queueflow.Rate)(c.Rate))
	if until := c.PausedUntil.at; until.After(time.Now()) {
		settings.PausedUntil = until
	} else if !until.IsZero() {
		settings.PausedUntil = time.Time{}
	}
	switch settings {
	case old:
		err = nil
	case none:
		err = r.Queues.DeleteKeySettings(r, c.Queue, c.Key)
	default:
		err = r.Queues.SetKeySettings(r, c.Queue, c.Key, settings)
	}
	return printSettings(r, settings, err)
}

func printSettings[S comparable](r *remote, settings S, err error) error {
	if settings == *new(S) && r.Tables() {
		return r.Tell(err, "Nothing is set.")
	}
	return r.Record(settings, err)
}

type queueEvents struct {
	queueName
	After *int64 `placeholder:"ID" help:"Start after this event; 0 is all that are kept. Default: from now."`
	Limit uint   `placeholder:"N" help:"Stop after this many."`
}

func (c *queueEvents) Run(r *remote) error {
	after, printed := queueflow.FromNow, uint(0)
	update(&after, c.After)
	for event, err := range r.Queues.Events(r, c.Queue, after) {
		if err == nil {
			err = r.Event(event, "id", "at", "job_id", "task_name", "status")
		}
		if printed++; err != nil || printed == c.Limit {
			return err
		}
	}
	return nil
}
