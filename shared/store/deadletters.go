package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

const letterColumns = `id, job_id, queue, task, reason, error, tenant, created_at, replayed_at, replay_job_id`

// DeadLetter returns one of the tenant's dead letters.
func (s *Store) DeadLetter(ctx context.Context, tenant string, id int64) (job.DeadLetter, error) {
	found, err := query(ctx, s, pgx.RowToStructByPos[job.DeadLetter], `SELECT `+letterColumns+` FROM queueflow.dead_letters WHERE id = $1`, id)
	return owned(found, err, "dead letter", id, func(l job.DeadLetter) bool { return l.Tenant == tenant })
}

// DeadLetters lists the tenant's dead letters: all, or only those that were or were not replayed.
func (s *Store) DeadLetters(ctx context.Context, tenant string, filter job.LetterFilter, replayed *bool, paging Paging) (Page[job.DeadLetter], error) {
	q := lettersOf(tenant, filter, replayed)
	if err := s.planText(ctx, &q); err != nil {
		return Page[job.DeadLetter]{}, err
	}
	rest, skip := paging.rest(q.span())
	args := q.args(rest, skip+paging.Limit+1)
	args["skip"] = skip
	sql := fmt.Sprintf(`
		SELECT l.* FROM (SELECT id AS listed FROM (%[1]s) m %[2]s OFFSET @skip) m,
		     LATERAL (SELECT %[3]s FROM queueflow.dead_letters WHERE id = m.listed LIMIT 1) l %[2]s`,
		q.sql(paging.order()), paging.order(), letterColumns)

	var page Page[job.DeadLetter]
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, args).Query(collect(&page.Items, pgx.RowToStructByPos[job.DeadLetter]))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) FROM (`+q.sql("")+`) m`, q.args(q.span(), nil)).QueryRow(into(&page.Total))
		}
	})
	page.cut(paging.Limit, len(page.Items), func(l job.DeadLetter) Position { return numberedPosition(l.CreatedAt, l.ID) })
	return page, err
}
