package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// changeLane runs statements that change a lane's row of `queues`, or its overrides. No claim of
// the queue runs meanwhile, so none starts a job under the old settings once this has returned.
func (s *Store) changeLane(ctx context.Context, tenant, queue string, change func(*tx) error) error {
	err := s.transact(ctx, func(t *tx) error {
		t.Queue(`SELECT pg_advisory_xact_lock(queueflow.lock_id('queue', $1))`, queue)
		t.Queue(`INSERT INTO queueflow.queues (tenant, queue) VALUES ($1, $2) ON CONFLICT DO NOTHING`, tenant, queue)
		// An empty delta puts the queue in the tenant's list.
		t.Queue(`INSERT INTO queueflow.count_deltas (tenant, queue) VALUES ($1, $2)`, tenant, queue)
		return change(t)
	})
	s.wake(queue)
	return err
}

// Pause stops claims of the tenant's jobs on a queue, until a time or else until Resume.
func (s *Store) Pause(ctx context.Context, tenant, queue string, until *time.Time) error {
	if until != nil {
		if now, err := s.now(ctx); err != nil {
			return err
		} else if !until.After(now) {
			return fault.Invalidf("until must be in the future")
		}
	}
	return s.changeLane(ctx, tenant, queue, func(t *tx) error {
		t.Queue(`UPDATE queueflow.queues SET paused_until = coalesce($3::timestamptz, 'infinity') WHERE (tenant, queue) = ($1, $2)`,
			tenant, queue, timeOf(until))
		return nil
	})
}

// Resume ends a pause.
func (s *Store) Resume(ctx context.Context, tenant, queue string) error {
	return s.changeLane(ctx, tenant, queue, func(t *tx) error {
		t.Queue(`UPDATE queueflow.queues SET paused_until = NULL WHERE (tenant, queue) = ($1, $2)`, tenant, queue)
		return nil
	})
}

// rateColumns is a job.Rate as it is stored.
type rateColumns struct {
	limit *int32
	secs  *float64
}

func columnsOf(r *job.Rate) rateColumns {
	if r == nil {
		return rateColumns{}
	}
	return rateColumns{&r.Limit, &r.PerSecs}
}

func (c rateColumns) rate() *job.Rate {
	if c.limit == nil {
		return nil
	}
	return &job.Rate{Limit: *c.limit, PerSecs: *c.secs}
}

const settingsColumns = `concurrency, rate_limit, rate_secs, key_concurrency, key_rate_limit, key_rate_secs, fifo, events IS TRUE`

// scanSettingsAfter scans a row that ends with settingsColumns.
func scanSettingsAfter(row pgx.CollectableRow, first ...any) (q job.QueueSettings, err error) {
	var rate, keyRate rateColumns
	err = row.Scan(append(first, &q.Concurrency, &rate.limit, &rate.secs, &q.KeyConcurrency, &keyRate.limit, &keyRate.secs, &q.FIFO, &q.Events)...)
	q.Rate, q.KeyRate = rate.rate(), keyRate.rate()
	return q, err
}

// QueueSettings returns the limits on the tenant's part of a queue.
func (s *Store) QueueSettings(ctx context.Context, tenant, queue string) (job.QueueSettings, error) {
	found, err := query(ctx, s, func(row pgx.CollectableRow) (job.QueueSettings, error) { return scanSettingsAfter(row) },
		`SELECT `+settingsColumns+` FROM queueflow.queues WHERE (tenant, queue) = ($1, $2)`, tenant, queue)
	if len(found) == 0 {
		return job.QueueSettings{}, err
	}
	return found[0], err
}

// SetQueueSettings replaces the limits on the tenant's part of a queue. They bind waiting jobs, and
// count those that are running.
func (s *Store) SetQueueSettings(ctx context.Context, tenant, queue string, q job.QueueSettings) error {
	rate, keyRate := columnsOf(q.Rate), columnsOf(q.KeyRate)
	err := s.changeLane(ctx, tenant, queue, func(t *tx) error {
		t.Queue(`
			UPDATE queueflow.queues
			SET (concurrency, rate_limit, rate_secs, key_concurrency, key_rate_limit, key_rate_secs, fifo, events) = ($3, $4, $5, $6, $7, $8, $9, $10)
			WHERE (tenant, queue) = ($1, $2)`,
			tenant, queue, q.Concurrency, rate.limit, rate.secs, q.KeyConcurrency, keyRate.limit, keyRate.secs, q.FIFO, q.Events)
		return nil
	})
	if err == nil {
		// A line that the old limits blocked may be free under the new.
		err = s.exec(context.WithoutCancel(ctx), `
			INSERT INTO queueflow.turns
			SELECT min(created_at), line, $1, $2 FROM queueflow.ready r
			WHERE queueflow.in_lane(r, $1, $2) AND queueflow.is_parked(rank) AND queueflow.is_by_key($1, $2) GROUP BY line`, tenant, queue)
	}
	if err != nil {
		return err
	}
	return s.catchUp(ctx, tenant, queue, "")
}

// A rate whose span has grown must remember its starts for longer.
const keepStartsSQL = `
WITH longest AS MATERIALIZED (
	SELECT greatest(rate_secs, key_rate_secs, (SELECT rate_secs FROM queueflow.key_overrides WHERE line = queueflow.line_of($1, $2, $3)))
	       * interval '1 second' AS span
	FROM queueflow.queues WHERE (tenant, queue) = ($1, $2))
UPDATE queueflow.starts SET expires_at = at + (SELECT span FROM longest)
WHERE (SELECT span IS NOT NULL FROM longest) AND lane = (SELECT queueflow.line_of($1, $2, '')) AND expires_at < at + (SELECT span FROM longest)`

// catchUp brings what is stored into line with a change to the settings of a lane or of one key. It
// moves the backlog a batch to a transaction, and the limits hold meanwhile. If it stopped, claims
// would park the rest, or take what is left parked after other jobs.
func (s *Store) catchUp(ctx context.Context, tenant, queue, key string) error {
	defer s.wake(queue)
	ctx = context.WithoutCancel(ctx)
	err := s.exec(ctx, keepStartsSQL, tenant, queue, key)
	for more := true; more && err == nil; {
		more, err = s.realignSome(ctx, tenant, queue)
	}
	return err
}

func (s *Store) realignSome(ctx context.Context, tenant, queue string) (more bool, err error) {
	err = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT queueflow.begin_claim($1, NULL), queueflow.lock_limits($1)`, queue)
		b.Queue(`SELECT queueflow.realign($1, $2, queueflow.is_by_key($1, $2))`, tenant, queue).QueryRow(into(&more))
		// Parked jobs keep their turns, in case a per-key setting comes back.
		b.Queue(`DELETE FROM queueflow.turns WHERE tenant = $1 AND queue = $2 AND (SELECT NOT queueflow.is_by_key($1, $2))
				AND (SELECT rank FROM queueflow.ready r WHERE queueflow.in_lane(r, $1, $2) AND queueflow.is_parked(rank) ORDER BY rank LIMIT 1) IS NULL`,
			tenant, queue)
	})
	return more, err
}
