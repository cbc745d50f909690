package main

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
)

type schedules struct {
	connection `group:"Server"`

	Create cronCreate `cmd:"" help:"Create a schedule and print its id."`
	Upsert cronUpsert `cmd:"" help:"Create a schedule, or redefine the one with its name, and print its id."`
	Get    cronGet    `cmd:"" help:"Show a schedule."`
	List   cronList   `cmd:"" help:"List schedules."`
	Next   cronNext   `cmd:"" help:"List a schedule's next times."`
	Fire   cronRun    `cmd:"" name:"run" help:"Create a schedule's job now, and print the job's id."`
	Pause  cronPause  `cmd:"" help:"Stop a schedule from firing."`
	Resume cronResume `cmd:"" help:"Start a paused schedule again, from now."`
	Delete cronDelete `cmd:"" help:"Delete a schedule, and leave its jobs."`
}

type scheduleFlags struct {
	Name     string `required:"" help:"Unique among the tenant's schedules."`
	Schedule string `required:"" placeholder:"EXPR" help:"Such as '0 9 * * mon-fri', @daily or '@every 90s'."`
	Task     string `required:"" placeholder:"NAME" help:"The task of each job."`
	Timezone string `placeholder:"ZONE" help:"An IANA name, such as Europe/Paris. Default: UTC."`
	jobFlags `group:"Job"`
}

func (f *scheduleFlags) definition() queueflow.ScheduleSpec {
	return queueflow.ScheduleSpec{Name: f.Name, Expr: f.Schedule, Timezone: f.Timezone, Job: f.spec(f.Task)}
}

type cronCreate struct{ scheduleFlags }

func (c *cronCreate) Run(r *remote) error {
	id, err := r.Cron.Create(r, c.definition())
	return r.Field("cron_id", id, err)
}

type cronUpsert struct{ scheduleFlags }

func (c *cronUpsert) Run(r *remote) error {
	schedule, err := r.Cron.Put(r, c.definition())
	if err != nil {
		return err
	}
	return r.Field("cron_id", schedule.ID, nil)
}

type cronList struct {
	paging `group:"Paging"`
}

func (c *cronList) Run(r *remote) error {
	listing := output.Listing{Name: "crons", Columns: []string{"id", "name", "cron_expr", "task_name", "enabled", "next_run_at"}}
	return printPage(r, &c.paging, listing, r.Cron.List(r, c.order()), func() (int, error) { return r.Cron.Count(r) })
}

// scheduleRef is the argument of the commands that act on one schedule.
type scheduleRef struct {
	Ref string `arg:"" name:"schedule" help:"The schedule's id or name."`
}

// ProvideSchedule is called by kong for the commands whose Run takes a schedule.
func (s *scheduleRef) ProvideSchedule(r *remote) (*queueflow.FullSchedule, error) {
	name := s.Ref
	if uuid.Validate(s.Ref) == nil {
		if schedule, err := r.Cron.Get(r, s.Ref); err == nil {
			name = schedule.Name
		} else if !errors.Is(err, queueflow.ErrNotFound) {
			return nil, err
		}
	}
	return r.Cron.GetByName(r, name)
}

type cronGet struct{ scheduleRef }

func (*cronGet) Run(r *remote, schedule *queueflow.FullSchedule) error {
	return r.Record(schedule, nil)
}

type cronNext struct {
	scheduleRef
	Count int `default:"5" help:"How many, up to 100."`
}

func (c *cronNext) Run(r *remote, schedule *queueflow.FullSchedule) error {
	times, err := r.Cron.Next(r, schedule.ID, c.Count)
	if !r.Tables() {
		return r.Record(struct {
			Timezone string      `json:"timezone"`
			Times    []time.Time `json:"times"`
		}{schedule.Timezone, times}, err)
	}
	if err != nil {
		return err
	}
	zone, err := time.LoadLocation(schedule.Timezone)
	for i := 0; err == nil && i < len(times); i++ {
		err = r.Tell(nil, "%s", times[i].In(zone).Format("Mon 2006-01-02 15:04:05 MST"))
	}
	return err
}

type cronRun struct{ scheduleRef }

func (*cronRun) Run(r *remote, schedule *queueflow.FullSchedule) error {
	id, err := r.Cron.Run(r, schedule.ID)
	return r.Field("job_id", id, err)
}

type cronPause struct{ scheduleRef }

func (*cronPause) Run(r *remote, schedule *queueflow.FullSchedule) error {
	return r.Tell(r.Cron.Pause(r, schedule.ID), "Paused the schedule %s.", schedule.Name)
}

type cronResume struct{ scheduleRef }

func (*cronResume) Run(r *remote, schedule *queueflow.FullSchedule) error {
	return r.Tell(r.Cron.Resume(r, schedule.ID), "Resumed the schedule %s.", schedule.Name)
}

type cronDelete struct{ scheduleRef }

func (*cronDelete) Run(r *remote, schedule *queueflow.FullSchedule) error {
	return r.Tell(r.Cron.Delete(r, schedule.ID), "Deleted the schedule %s.", schedule.Name)
}
