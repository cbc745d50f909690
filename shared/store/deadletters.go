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
func (s *Store) DeadLetters(ctx context.Context, tenant string, filter job.Filter, replayed *bool, paging Paging) (Page[job.DeadLetter], error) {
	whole := spanOf(filter.CreatedAfter, filter.CreatedBefore)
	rest, skip := paging.rest(whole)
	sql := fmt.Sprintf(`
		SELECT l.* FROM (SELECT id AS listed FROM (%[1]s) m %[2]s OFFSET $9) m,
		     LATERAL (SELECT %[3]s FROM queueflow.dead_letters WHERE id = m.listed LIMIT 1) l %[2]s`,
		matchingLettersSQL(letterShelves(replayed), paging.order()), paging.order(), letterColumns)

	var page Page[job.DeadLetter]
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, letterArgs(tenant, filter, rest, skip+paging.Limit+1, skip)...).
			Query(collect(&page.Items, pgx.RowToStructByPos[job.DeadLetter]))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) FROM (`+matchingLettersSQL(letterShelves(replayed), "")+`) m`, letterArgs(tenant, filter, whole, nil)...).
				QueryRow(into(&page.Total))
		}
	})
	page.cut(paging.Limit, len(page.Items), func(l job.DeadLetter) Position { return numberedPosition(l.CreatedAt, l.ID) })
	return page, err
}

func letterShelves(replayed *bool) (wanted []string) {
	if replayed == nil || !*replayed {
		wanted = append(wanted, `dead_letters p WHERE replayed_at IS NULL`)
	}
	if replayed == nil || *replayed {
		wanted = append(wanted, `dead_letters p WHERE replayed_at IS NOT NULL`)
	}
	return wanted
}

// matchingLettersSQL selects (created_at, id) of the first $8 dead letters on the shelves, in order.
func matchingLettersSQL(shelves []string, order string) string {
	return fmt.Sprintf(`SELECT * FROM (%s) merged %s LIMIT $8`, mergeSQL(shelves, `p.task`, order), order)
}

func letterArgs(tenant string, f job.Filter, s span, most any, more ...any) []any {
	return append([]any{tenant, f.Queue, f.Task, s.from.CreatedAt, s.from.number(), s.to.CreatedAt, s.to.number(), most}, more...)
}
