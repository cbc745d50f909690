// Package schedule holds the types and rules of cron schedules. It does no I/O, and reads no clock:
// callers pass the database's.
package schedule

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Schedule is a schedule as it is stored.
type Schedule struct {
	ID             job.ID
	Tenant, Name   string
	Expr, Timezone string
	DefaultQueue   string
	Job            []byte // a job.CreateJob in JSON
	Paused         bool
	Ended          bool // it has run out of occurrences, or cannot be read
	NextRunAt      time.Time
	LastEnqueuedAt *time.Time
	CreatedAt      time.Time
}

// New makes a schedule that starts now.
func New(plan *Plan, now time.Time) (Schedule, error) {
	s := Schedule{ID: job.NewIDs(1)[0], Tenant: plan.Tenant, Name: plan.Name, CreatedAt: now}
	err := s.Redefine(plan, now)
	return s, err
}

// Redefine replaces the definition. A pause stays, and so does the next run unless the timing
// changes: replicas that all declare a schedule as they start must not make it skip a run.
func (s *Schedule) Redefine(plan *Plan, now time.Time) error {
	old, err := ParseTiming(s.Expr, s.Timezone)
	unchanged := err == nil && old.same(&plan.timing)
	s.Expr, s.Timezone, s.DefaultQueue, s.Job = plan.expr, plan.timing.zone.String(), plan.defaultQueue, plan.job
	if unchanged && !s.Ended {
		return nil
	}
	if s.moveOn(&plan.timing, now); s.Ended && !unchanged {
		return errNoFuture
	}
	return nil
}

var errNoFuture = fault.Invalidf("cron_expr has no future occurrence: its date does not exist, or has passed")

// Resume starts a stopped schedule from now, with no catch-up. A running one keeps its next run,
// which may be due.
func (s *Schedule) Resume(now time.Time) error {
	if s.enabled() {
		return nil
	}
	timing, err := ParseTiming(s.Expr, s.Timezone)
	if err != nil {
		return err
	}
	if s.moveOn(&timing, now); s.Ended {
		return errNoFuture
	}
	s.Paused = false
	return nil
}

func (s *Schedule) enabled() bool { return !s.Paused && !s.Ended }

func (s *Schedule) moveOn(timing *Timing, now time.Time) {
	next, found := timing.Next(s.CreatedAt, now)
	if s.Ended = !found; found {
		s.NextRunAt = next
	}
}

// Fire returns the job for the occurrence that is due, and moves past now, so that any backlog
// yields one job. A schedule that cannot be read is ended instead.
func (s *Schedule) Fire(now time.Time) (job.Draft, error) {
	timing, timingErr := ParseTiming(s.Expr, s.Timezone)
	draft, err := s.Draft(s.NextRunAt)
	if err = cmp.Or(timingErr, err); err != nil {
		s.Ended = true
		return draft, err
	}
	draft.IdempotencyKey = fmt.Sprintf("cron:%s:%d", s.ID, s.NextRunAt.Unix())
	s.LastEnqueuedAt = &now
	s.moveOn(&timing, now)
	return draft, nil
}

// dueFormat is RFC 3339 with UTC written as +00:00.
const dueFormat = "2006-01-02T15:04:05.999999-07:00"

// Draft returns the schedule's job, marked as due at the given time.
func (s *Schedule) Draft(due time.Time) (job.Draft, error) {
	template, err := s.template()
	if err != nil {
		return job.Draft{}, err
	}
	draft, err := template.Draft(s.Tenant, s.DefaultQueue)
	draft.Metadata = job.With(draft.Metadata,
		job.MemberOf("cron_id", s.ID), job.MemberOf("cron_name", s.Name), job.MemberOf("cron_due_at", due.UTC().Format(dueFormat)))
	return draft, err
}

func (s *Schedule) template() (template job.CreateJob, err error) {
	if err := json.Unmarshal(s.Job, &template, job.Verbatim); err != nil {
		return job.CreateJob{}, fault.Conflictf("the schedule's stored job cannot be read; define the schedule again")
	}
	return template, nil
}

// Upcoming returns up to count occurrences after now, whether or not the schedule is paused.
func (s *Schedule) Upcoming(now time.Time, count int) ([]time.Time, error) {
	timing, err := ParseTiming(s.Expr, s.Timezone)
	if err != nil {
		return nil, err
	}
	times := make([]time.Time, 0, count)
	for found := true; found && len(times) < count; {
		if now, found = timing.Next(s.CreatedAt, now); found {
			times = append(times, now)
		}
	}
	return times, nil
}
