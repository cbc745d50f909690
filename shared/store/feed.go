package store

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const (
	feedLifetime = 24 * time.Hour
	feedPage     = 1000

	numberEventsSQL = `SELECT queueflow.number_events($1, $2)`
)

// WatchFeed follows the events of the tenant's part of a queue: those after a number, or with nil
// those from now on. It returns the number that it starts after. The caller must Close the Watch.
func (s *Store) WatchFeed(ctx context.Context, tenant, queue string, after *int64) (*Watch[[]job.Event], int64, error) {
	id, start, err := s.openFeed(ctx, tenant, queue, after)
	if err != nil {
		return nil, 0, err
	}
	w, position := new(Watch[[]job.Event]), start
	w.read = func(ctx context.Context) (events []job.Event, _ string, err error) {
		var more bool
		var last int64
		err = s.run(ctx, func(b *pgx.Batch) {
			b.Queue(numberEventsSQL, tenant, queue).QueryRow(into(&more))
			b.Queue(`SELECT last FROM queueflow.feed_heads WHERE id = $1`, uuidOf(id)).QueryRow(into(&last))
			b.Queue(`SELECT number, job_id, task, status::text, at FROM queueflow.events WHERE feed_id = $1 AND number > $2 ORDER BY number LIMIT $3`,
				uuidOf(id), position, feedPage).Query(collect(&events, pgx.RowToStructByPos[job.Event]))
		})
		if err != nil {
			return nil, "", err
		}
		if len(events) > 0 {
			position = events[len(events)-1].ID
		}
		if len(events) < feedPage {
			position = max(position, last) // past the events of deleted jobs
		}
		if more || len(events) == feedPage {
			nudge(w.touched)
		}
		return events, strconv.FormatInt(position, 10), nil
	}
	s.feedWatchers.add(id, &w.watcher)
	return w, start, nil
}

func (s *Store) openFeed(ctx context.Context, tenant, queue string, after *int64) (id job.ID, start int64, err error) {
	settings, err := s.QueueSettings(ctx, tenant, queue)
	if err == nil && !settings.Events {
		err = fault.Conflictf("the queue keeps no events; turn on events in its settings")
	}
	var last, expired int64
	for more := true; more && err == nil; {
		err = s.run(ctx, func(b *pgx.Batch) {
			b.Queue(`INSERT INTO queueflow.feed_heads VALUES (queueflow.line_of($1, $2, ''), 0, 0, $1, $2) ON CONFLICT DO NOTHING`, tenant, queue)
			b.Queue(numberEventsSQL, tenant, queue).QueryRow(into(&more))
			b.Queue(`SELECT id, last, expired FROM queueflow.feed_heads WHERE id = queueflow.line_of($1, $2, '')`, tenant, queue).
				QueryRow(into(&id, &last, &expired))
		})
	}
	switch {
	case err != nil || after == nil:
		return id, last, err
	case *after > last:
		return id, 0, fault.Conflictf("there is no event %d; the last is %d", *after, last)
	case *after > 0 && *after < expired:
		return id, 0, fault.Conflictf("the events up to %d are older than 24 hours and gone; start again after 0", expired)
	}
	return id, *after, nil
}

// feedVersions is the probe for feeds.
func (s *Store) feedVersions(ctx context.Context, ids []job.ID) (map[job.ID]string, error) {
	return s.versions(ctx, `
		SELECT id, coalesce((SELECT 'new' FROM queueflow.new_events e WHERE e.tenant = h.tenant AND e.queue = h.queue LIMIT 1), last::text)
		FROM queueflow.feed_heads h WHERE id = ANY ($1)`, ids)
}

// Numbers and times rise together, give or take a late commit, so only a feed's start needs a look.
const expireEventsSQL = `
WITH oldest AS MATERIALIZED (
	SELECT number, at FROM queueflow.events WHERE feed_id = $1 ORDER BY number LIMIT $3
), removed AS (
	DELETE FROM queueflow.events
	WHERE feed_id = $1 AND number <= (SELECT max(number) FROM oldest)
	  AND number < coalesce((SELECT min(number) FROM oldest WHERE at > now() - make_interval(secs => $2)), 9223372036854775807)
	RETURNING number
), marked AS (
	UPDATE queueflow.feed_heads SET expired = (SELECT max(number) FROM removed) WHERE id = $1 AND EXISTS (TABLE removed)
)
SELECT count(*) FROM removed`

// TendFeeds numbers the events that no reader has, and removes the old ones, batch at a time.
func (s *Store) TendFeeds(ctx context.Context, batch int) error {
	type lane struct{ Tenant, Queue string }
	var lanes []lane
	var old []job.ID
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT DISTINCT tenant, queue FROM queueflow.new_events`).Query(collect(&lanes, pgx.RowToStructByPos[lane]))
		b.Queue(`
			SELECT id FROM queueflow.feed_heads h
			WHERE (SELECT at FROM queueflow.events WHERE feed_id = h.id ORDER BY number LIMIT 1) <= now() - make_interval(secs => $1)`,
			feedLifetime.Seconds()).Query(collect(&old, pgx.RowTo[job.ID]))
	})
	for _, l := range lanes {
		for more := true; more && err == nil; {
			more, err = queryValue[bool](ctx, s, numberEventsSQL, l.Tenant, l.Queue)
		}
	}
	for _, id := range old {
		for removed := batch; removed == batch && err == nil; {
			removed, err = queryValue[int](ctx, s, expireEventsSQL, uuidOf(id), feedLifetime.Seconds(), batch)
		}
	}
	return err
}
