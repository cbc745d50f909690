package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
)

// ScheduleResource is what errors call a schedule.
const ScheduleResource = "cron schedule"

// scheduleColumns are in the order of the fields of schedule.Schedule.
const scheduleColumns = `id, tenant, name, expr, timezone, default_queue, job, paused, ended, next_run_at, last_enqueued_at, created_at`

func scanScheduleAnd(row pgx.CollectableRow, more ...any) (c schedule.Schedule, err error) {
	err = row.Scan(append([]any{
		&c.ID, &c.Tenant, &c.Name, &c.Expr, &c.Timezone, &c.DefaultQueue, &c.Job,
		&c.Paused, &c.Ended, &c.NextRunAt, &c.LastEnqueuedAt, &c.CreatedAt,
	}, more...)...)
	return c, err
}

// scheduleRead is some schedules, and the database's time once they had been read and locked.
type scheduleRead struct {
	found []schedule.Schedule
	now   time.Time
}

func (r *scheduleRead) queue(b *pgx.Batch, from string, args ...any) {
	b.Queue(`SELECT `+scheduleColumns+` FROM `+from, args...).
		Query(collect(&r.found, func(row pgx.CollectableRow) (schedule.Schedule, error) { return scanScheduleAnd(row) }))
	b.Queue(`SELECT clock_timestamp()`).QueryRow(into(&r.now))
}

// owned returns the schedule that was asked for by id or name, if the read succeeded and it is the tenant's.
func (r *scheduleRead) owned(err error, tenant string, asked any) (schedule.Schedule, error) {
	return owned(r.found, err, ScheduleResource, asked, func(c schedule.Schedule) bool { return c.Tenant == tenant })
}

const (
	scheduleByID   = `queueflow.schedules WHERE id = $1`
	scheduleByName = `queueflow.schedules WHERE (tenant, name) = ($1, $2)`
)

// Schedule returns one of the tenant's schedules, and the database's time.
func (s *Store) Schedule(ctx context.Context, tenant string, id job.ID) (schedule.Schedule, time.Time, error) {
	var read scheduleRead
	err := s.run(ctx, func(b *pgx.Batch) { read.queue(b, scheduleByID, uuidOf(id)) })
	found, err := read.owned(err, tenant, id)
	return found, read.now, err
}

// ScheduleNamed returns the tenant's schedule of that name.
func (s *Store) ScheduleNamed(ctx context.Context, tenant, name string) (schedule.Schedule, error) {
	var read scheduleRead
	err := s.run(ctx, func(b *pgx.Batch) { read.queue(b, scheduleByName, tenant, name) })
	return read.owned(err, tenant, name)
}

// Schedules lists the tenant's schedules that were made within the filter's times. A page ends
// early rather than outgrow the reply budget.
func (s *Store) Schedules(ctx context.Context, tenant string, filter job.Filter, paging Paging) (Page[schedule.Schedule], error) {
	const matching = `FROM queueflow.schedules
		WHERE tenant = $1 AND created_at > '-infinity' AND (created_at, id) > ($2, $3) AND (created_at, id) < ($4, $5) `
	args := func(s span, more ...any) []any {
		return append([]any{tenant, s.from.CreatedAt, uuidOf(s.from.ID), s.to.CreatedAt, uuidOf(s.to.ID)}, more...)
	}
	whole := spanOf(filter.CreatedAfter, filter.CreatedBefore)
	rest, skip := paging.rest(whole)
	sql := pageSQL(scheduleColumns, "schedules", "c", `2000 + octet_length(c.job)`,
		`SELECT created_at, id `+matching+paging.order()+` LIMIT $6`, paging.order(), "$7")

	var page Page[schedule.Schedule]
	var found int
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, args(rest, skip+paging.Limit+1, skip)...).
			Query(collect(&page.Items, func(row pgx.CollectableRow) (schedule.Schedule, error) { return scanScheduleAnd(row, &found) }))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) `+matching, args(whole)...).QueryRow(into(&page.Total))
		}
	})
	page.cut(paging.Limit, found, func(c schedule.Schedule) Position { return Position{c.CreatedAt, c.ID} })
	return page, err
}

// CreateSchedule stores a schedule under a name that the tenant is not using.
func (s *Store) CreateSchedule(ctx context.Context, plan *schedule.Plan) (schedule.Schedule, error) {
	return s.defineSchedule(ctx, plan, func(*schedule.Schedule, *schedule.Plan, time.Time) error {
		return fault.Conflictf("a cron schedule named %q already exists", plan.Name)
	})
}

// PutSchedule creates a schedule, or redefines the tenant's one of that name.
func (s *Store) PutSchedule(ctx context.Context, plan *schedule.Plan) (schedule.Schedule, error) {
	return s.defineSchedule(ctx, plan, (*schedule.Schedule).Redefine)
}

const saveScheduleSQL = `
INSERT INTO queueflow.schedules (` + scheduleColumns + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
ON CONFLICT (id) DO UPDATE SET expr = $4, timezone = $5, default_queue = $6, job = $7, ended = $9, next_run_at = $10`

func (s *Store) defineSchedule(ctx context.Context, plan *schedule.Plan,
	ifTaken func(*schedule.Schedule, *schedule.Plan, time.Time) error,
) (c schedule.Schedule, err error) {
	err = s.transact(ctx, func(t *tx) (err error) {
		var read scheduleRead
		// The name is locked, since there may be no row yet.
		t.Queue(`SELECT pg_advisory_xact_lock(queueflow.lock_id('schedule', $1 || ' ' || $2))`, plan.Tenant, plan.Name)
		read.queue(t.Batch, scheduleByName+` FOR UPDATE`, plan.Tenant, plan.Name)
		if err := t.flush(); err != nil {
			return err
		}
		if len(read.found) == 0 {
			c, err = schedule.New(plan, read.now)
		} else {
			c = read.found[0]
			err = ifTaken(&c, plan, read.now)
		}
		t.Queue(saveScheduleSQL, uuidOf(c.ID), c.Tenant, c.Name, c.Expr, c.Timezone, c.DefaultQueue, string(c.Job),
			c.Paused, c.Ended, c.NextRunAt, c.LastEnqueuedAt, c.CreatedAt)
		return err
	})
	return c, err
}
