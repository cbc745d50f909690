package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
)

// The most that one transaction fires.
const (
	fireBatch      = 1000
	fireBatchBytes = 4 << 20
	fireBatchTime  = time.Second // spent finding next runs, which is slow for dates that rarely come
)

const enabledSchedules = `queueflow.schedules WHERE NOT paused AND NOT ended`

// UntilNextFiring returns how long it is until a schedule is due, which is negative if one is
// overdue. It reads one index entry.
func (s *Store) UntilNextFiring(ctx context.Context) (wait time.Duration, exists bool, err error) {
	seconds, err := queryValue[*float64](ctx, s, `SELECT extract(epoch FROM min(next_run_at) - clock_timestamp())::float8 FROM `+enabledSchedules)
	if err != nil || seconds == nil {
		return 0, false, err
	}
	const day = 24 * 60 * 60 // a Duration cannot hold every distance
	return time.Duration(min(max(*seconds, -day), day) * float64(time.Second)), true, nil
}

// FireDue creates one job for each schedule that is due and that nobody else is firing. If the
// database refuses or blocks a batch, it is halved until the schedule at fault is found and passed over.
func (s *Store) FireDue(ctx context.Context) (refusal error) {
	var refused []job.ID
	for limit := fireBatch; ; {
		taken, err := s.fire(ctx, limit, refused)
		switch {
		case len(taken) == 0:
			return cmp.Or(err, refusal)
		case err == nil:
		case !rolledBack(err) || isOutage(err):
			return err
		case len(taken) > 1:
			limit = len(taken) / 2
		default:
			refused, limit = append(refused, taken[0].ID), fireBatch
			refusal = fmt.Errorf("%s %s: %w", ScheduleResource, taken[0].ID, err)
		}
	}
}

// dueSchedules takes $1 ids to pass over, $2 most rows, $3 most bytes.
const dueSchedules = `(
	SELECT *, sum(octet_length(job)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
	FROM (SELECT * FROM ` + enabledSchedules + ` AND next_run_at <= now() AND id <> ALL ($1)
	      ORDER BY next_run_at LIMIT $2 FOR UPDATE SKIP LOCKED) locked) weighed
	WHERE coalesce(bytes_before, 0) < $3`

// fire is one transaction, so a job is created if and only if its schedule moves on.
func (s *Store) fire(ctx context.Context, limit int, except []job.ID) ([]schedule.Schedule, error) {
	var due scheduleRead
	err := s.transactWaiting(ctx, impatient, func(t *tx) error {
		due.queue(t.Batch, dueSchedules, uuidsOf(except), limit, fireBatchBytes)
		if err := t.flush(); err != nil || len(due.found) == 0 {
			return err
		}
		in := insertion{idempotencyScope: "cron"}
		fired := 0
		for started := time.Now(); fired < len(due.found) && time.Since(started) < fireBatchTime; fired++ {
			c := &due.found[fired]
			if draft, err := c.Fire(due.now); err == nil {
				in.drafts = append(in.drafts, draft)
			} else {
				t.afterCommit(func() { slog.Error("disabled a cron schedule that cannot be read", "cron_id", c.ID, "error", err) })
			}
		}
		if len(in.drafts) > 0 {
			s.queueJobs(t, &in)
		}
		queueScheduleStates(t, due.found[:fired])
		return nil
	})
	return due.found, err
}

// The rows are found by id and their values by position, which leaves the planner no join to choose.
const saveScheduleStatesSQL = `
UPDATE queueflow.schedules c SET (paused, ended, next_run_at, last_enqueued_at) = (
	SELECT ($2::boolean[])[n], ($3::boolean[])[n], ($4::timestamptz[])[n], ($5::timestamptz[])[n]
	FROM array_position($1::uuid[], c.id) n)
WHERE id = ANY ($1)`

// queueScheduleStates saves what changes in locked schedules as they run.
func queueScheduleStates(t *tx, schedules []schedule.Schedule) {
	var ids []pgtype.UUID
	var paused, ended []bool
	var nextRuns, lastRuns []pgtype.Timestamptz
	for i := range schedules {
		c := &schedules[i]
		ids, paused, ended = append(ids, uuidOf(c.ID)), append(paused, c.Paused), append(ended, c.Ended)
		nextRuns, lastRuns = append(nextRuns, timeOf(&c.NextRunAt)), append(lastRuns, timeOf(c.LastEnqueuedAt))
	}
	t.Queue(saveScheduleStatesSQL, ids, paused, ended, nextRuns, lastRuns)
}
