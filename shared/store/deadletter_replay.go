package store

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// replayBytes bounds the jobs that one transaction of a bulk replay holds in memory.
const replayBytes = 4 << 20

// Replayed says which job a dead letter became.
type Replayed struct {
	DeadLetterID int64
	JobID        job.ID
}

// Replay makes a fresh job from one of the tenant's dead letters, which can be done only once.
func (s *Store) Replay(ctx context.Context, tenant string, id int64) (job.ID, error) {
	for {
		letter, err := s.DeadLetter(ctx, tenant, id)
		if err != nil {
			return job.ID{}, err
		}
		if letter.ReplayJobID != nil {
			return job.ID{}, fault.Conflictf("dead letter is already replayed, as job %s", letter.ReplayJobID)
		}
		replayed, err := s.replay(ctx, []int64{id}, nil)
		if err != nil {
			return job.ID{}, err
		}
		if len(replayed) > 0 {
			return replayed[0].JobID, nil
		}
	}
}

// ReplayMatching replays the tenant's oldest unreplayed dead letters that match, with the new jobs
// due at even intervals over spread. It returns fewer than limit only when there are no more. If it
// fails, those that it returns stay replayed.
func (s *Store) ReplayMatching(ctx context.Context, tenant string, filter job.LetterFilter, limit int, spread time.Duration) ([]Replayed, error) {
	// A workflow's steps are left to its retry, which would run them again.
	q := letterSearch{LetterFilter: filter, tenant: tenant, shelves: []string{openShelf}}
	if err := s.planText(ctx, &q); err != nil {
		return nil, err
	}
	sql := `
		SELECT id FROM (
			SELECT m.id, m.created_at, sum(j.size) OVER (` + oldestFirst + `) - j.size AS bytes_before
			FROM (` + q.sql(oldestFirst) + `) m, LATERAL (
				SELECT queueflow.reply_size(j) AS size FROM queueflow.jobs j
				WHERE j.id = (SELECT job_id FROM queueflow.dead_letters WHERE id = m.id) LIMIT 1) j) sized
		WHERE bytes_before < @bytes ` + oldestFirst

	// Letters of jobs that this call replays, and that fail again at once, are not for this call.
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	whole := q.span()
	whole.to.CreatedAt = earlier(whole.to.CreatedAt, now)

	var all []Replayed
	var runAt func(int) time.Time
	if spread > 0 {
		total, err := queryValue[int](ctx, s, `SELECT count(*) FROM (`+q.sql(oldestFirst)+`) m`, q.args(whole, limit))
		if err != nil {
			return nil, err
		}
		gap := spread / time.Duration(max(total, 1))
		runAt = func(i int) time.Time { return now.Add(gap * time.Duration(min(len(all)+i, total))) }
	}
	for len(all) < limit {
		args := q.args(whole, limit-len(all))
		args["bytes"] = replayBytes
		ids, err := query(ctx, s, pgx.RowTo[int64], sql, args)
		if err != nil || len(ids) == 0 {
			return all, err
		}
		replayed, err := s.replay(ctx, ids, runAt)
		if err != nil {
			return all, err
		}
		all = append(all, replayed...)
	}
	return all, nil
}

const lockLettersSQL = `
SELECT l.id, l.job_id, j.tenant, j.queue, j.task, j.payload, coalesce(j.metadata, '{}'),
       coalesce(j.config::text, '{}'), j.priority,
       coalesce(j.extras - '{start_by,dedupe}'::text[], '{}') || jsonb_strip_nulls(jsonb_build_object('in_line', (
           SELECT coalesce(j.in_line, j.created_at) FROM queueflow.queues q
           WHERE (q.tenant, q.queue) = (j.tenant, j.queue) AND q.fifo = 'hold' AND l.line IS NOT NULL))),
       CASE WHEN j.step ? 'context_bytes' THEN queueflow.context_at(j.workflow_id, coalesce((j.step -> 'context_seq')::bigint, 0)) END
FROM (SELECT * FROM queueflow.dead_letters WHERE id = ANY ($1) ORDER BY id FOR UPDATE) l,
     LATERAL (SELECT * FROM queueflow.jobs WHERE id = l.job_id LIMIT 1) j
WHERE (l.replayed_at IS NULL) IS TRUE
ORDER BY l.created_at, l.id`

// replay passes over letters that have been replayed or removed since they were chosen. runAt, if
// not nil, says when each of the new jobs is due.
func (s *Store) replay(ctx context.Context, letterIDs []int64, runAt func(int) time.Time) (replayed []Replayed, err error) {
	err = s.transact(ctx, func(t *tx) error {
		var locked []int64
		var in insertion
		replayed = nil
		t.Queue(lockLettersSQL, letterIDs).Query(collect(&in.drafts, func(row pgx.CollectableRow) (job.Draft, error) {
			id, draft, err := scanReplay(row)
			if runAt != nil {
				draft.RunAt = new(runAt(len(locked)))
			}
			locked = append(locked, id)
			return draft, err
		}))
		if err := t.flush(); err != nil || len(locked) == 0 {
			return err
		}

		rows := s.queueJobs(t, &in)
		t.Queue(`
			UPDATE queueflow.dead_letters
			SET replayed_at = clock_timestamp(), replay_job_id = ($2::uuid[])[array_position($1::bigint[], id)]
			WHERE id = ANY ($1)`, locked, uuidsOf(rows.ids))
		for i, id := range locked {
			replayed = append(replayed, Replayed{id, rows.ids[i]})
		}
		return nil
	})
	return replayed, err
}

func scanReplay(row pgx.CollectableRow) (letterID int64, d job.Draft, err error) {
	var jobID job.ID
	var payload, metadata, settings, extras, context []byte
	if err := row.Scan(&letterID, &jobID, &d.Tenant, &d.Queue, &d.Task, &payload, &metadata, &settings, &d.Priority, &extras, &context); err != nil {
		return 0, d, err
	}
	if d.Payload = payload; context != nil {
		d.Payload = job.With(payload, contextMember(context))
	}
	d.Metadata = job.With(metadata, job.MemberOf("replayed_from_job", jobID), job.MemberOf("replayed_from_dead_letter", letterID))
	return letterID, d, cmp.Or(json.Unmarshal(settings, &d.Settings), json.Unmarshal(extras, &d.Extras))
}
