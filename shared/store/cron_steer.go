package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
)

// PauseSchedule stops one of the tenant's schedules. Nothing fires once it has returned.
func (s *Store) PauseSchedule(ctx context.Context, tenant string, id job.ID) error {
	return s.steerSchedule(ctx, tenant, id, func(_ *tx, c *schedule.Schedule, _ time.Time) error {
		c.Paused = true
		return nil
	})
}

// ResumeSchedule starts one of the tenant's schedules again, from now.
func (s *Store) ResumeSchedule(ctx context.Context, tenant string, id job.ID) error {
	return s.steerSchedule(ctx, tenant, id, func(_ *tx, c *schedule.Schedule, now time.Time) error { return c.Resume(now) })
}

// RunSchedule creates the job of one of the tenant's schedules now, and leaves its times alone.
// The key, if any, is an ordinary job's idempotency key.
func (s *Store) RunSchedule(ctx context.Context, tenant string, id job.ID, key string) (Enqueued, error) {
	var in insertion
	err := s.steerSchedule(ctx, tenant, id, func(t *tx, c *schedule.Schedule, now time.Time) error {
		draft, err := c.Draft(now)
		if err != nil {
			return err
		}
		draft.IdempotencyKey = key
		in = insertion{drafts: []job.Draft{draft}}
		s.queueJobs(t, &in)
		if err = t.flush(); err == nil && !in.results[0].Duplicate {
			c.LastEnqueuedAt = &now
		}
		return err
	})
	if err != nil {
		return Enqueued{}, err
	}
	return in.results[0], nil
}

// DeleteSchedule removes one of the tenant's schedules, and leaves its jobs.
func (s *Store) DeleteSchedule(ctx context.Context, tenant string, id job.ID) error {
	return s.steerSchedule(ctx, tenant, id, func(t *tx, _ *schedule.Schedule, _ time.Time) error {
		t.Queue(`DELETE FROM `+scheduleByID, uuidOf(id))
		return nil
	})
}

// DeleteScheduleNamed is DeleteSchedule by name.
func (s *Store) DeleteScheduleNamed(ctx context.Context, tenant, name string) error {
	deleted, err := query(ctx, s, pgx.RowTo[bool], `DELETE FROM `+scheduleByName+` RETURNING true`, tenant, name)
	_, err = only(deleted, err, ScheduleResource, name)
	return err
}

// steerSchedule locks one of the tenant's schedules, lets change act, and saves its state.
func (s *Store) steerSchedule(ctx context.Context, tenant string, id job.ID, change func(*tx, *schedule.Schedule, time.Time) error) error {
	return s.transact(ctx, func(t *tx) error {
		var read scheduleRead
		read.queue(t.Batch, scheduleByID+` FOR UPDATE`, uuidOf(id))
		c, err := read.owned(t.flush(), tenant, id)
		if err == nil {
			err = change(t, &c, read.now)
			queueScheduleStates(t, []schedule.Schedule{c})
		}
		return err
	})
}
