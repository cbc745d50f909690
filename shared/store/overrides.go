package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// KeySettings returns the override of one key.
func (s *Store) KeySettings(ctx context.Context, tenant, queue, key string) (job.KeySettings, error) {
	found, err := query(ctx, s, func(row pgx.CollectableRow) (k job.KeySettings, err error) {
		var rate rateColumns
		var pausedUntil *time.Time
		err = row.Scan(&k.Concurrency, &rate.limit, &rate.secs, &pausedUntil)
		k.Rate, k.PausedUntil = rate.rate(), (*job.Time)(pausedUntil)
		return k, err
	}, `SELECT concurrency, rate_limit, rate_secs, paused_until FROM queueflow.key_overrides WHERE line = queueflow.line_of($1, $2, $3)`,
		tenant, queue, key)
	return only(found, err, "key override", key)
}

// SetKeySettings replaces the override of one key, or with nil removes it.
func (s *Store) SetKeySettings(ctx context.Context, tenant, queue, key string, k *job.KeySettings) error {
	if k != nil && k.Concurrency != nil && *k.Concurrency > 1 {
		if q, err := s.QueueSettings(ctx, tenant, queue); err != nil {
			return err
		} else if q.FIFO != nil {
			return fault.Invalidf("concurrency cannot be above 1 on a queue with fifo, which runs a key's jobs one at a time")
		}
	}
	err := s.changeLane(ctx, tenant, queue, func(t *tx) error {
		t.Queue(`DELETE FROM queueflow.key_overrides WHERE line = queueflow.line_of($1, $2, $3)`, tenant, queue, key)
		if k != nil {
			rate := columnsOf(k.Rate)
			t.Queue(`INSERT INTO queueflow.key_overrides VALUES (queueflow.line_of($1, $2, $3), $1, $2, $3, $4, $5, $6, $7)`,
				tenant, queue, key, k.Concurrency, rate.limit, rate.secs, timeOf(k.PausedUntil.Std()))
		}
		t.Queue(`
			UPDATE queueflow.queues SET has_overrides = EXISTS (SELECT FROM queueflow.key_overrides WHERE tenant = $1 AND queue = $2)
			WHERE (tenant, queue) = ($1, $2)`, tenant, queue)
		t.Queue(`INSERT INTO queueflow.turns VALUES (clock_timestamp(), queueflow.line_of($1, $2, $3), $1, $2)`, tenant, queue, key)
		return nil
	})
	if err != nil {
		return err
	}
	return s.catchUp(ctx, tenant, queue, key)
}
