package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// maxGroupedLetters bounds the dead letters that one call reads, when the counts cannot answer it.
const maxGroupedLetters = 50_000

// DeadLetterGroups counts the tenant's dead letters by task and error, and returns the largest
// groups. more says that groups were left out, or that older letters were not looked at.
func (s *Store) DeadLetterGroups(
	ctx context.Context, tenant string, filter job.LetterFilter, replayed bool, limit int,
) (groups []job.LetterGroup, more bool, err error) {
	return s.groupLetters(ctx, lettersOf(tenant, filter, &replayed), limit, maxGroupedLetters)
}

func (s *Store) groupLetters(ctx context.Context, q letterSearch, limit, letters int) (groups []job.LetterGroup, more bool, err error) {
	if err := s.planGroups(ctx, &q); err != nil {
		return nil, false, err
	}
	args := q.args(q.span(), letters)
	args["groups"] = limit + 1
	err = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`
			SELECT task, error, sum(letters)::bigint, min(oldest_at), max(newest_at)
			`+q.groupedSQL()+` ORDER BY 3 DESC, 5 DESC, task, error LIMIT @groups`, args).
			Query(collect(&groups, pgx.RowToStructByPos[job.LetterGroup]))
		if !q.byCause {
			b.Queue(`SELECT count(*) = @most_letters::bigint FROM (`+q.newestSQL()+`) m`, q.args(q.span(), letters+1)).QueryRow(into(&more))
		}
	})
	bytes := 0
	for i, group := range groups {
		if bytes += len(group.Task) + len(group.Error); i == limit || bytes > replyBudget {
			return groups[:i], true, err
		}
	}
	return groups, more, err
}

// planGroups chooses the counts if they can answer. They know nothing of time.
func (s *Store) planGroups(ctx context.Context, q *letterSearch) (err error) {
	if q.CreatedAfter == nil && q.CreatedBefore == nil {
		q.byCause, err = s.hasFewCauses(ctx, *q)
	}
	return err
}

// newestSQL leaves out ErrorContains. That has no index, so a rare text would read every letter.
func (q letterSearch) newestSQL() string {
	q.ErrorContains = nil
	return q.sql(newestFirst)
}

// groupedSQL follows a SELECT. It groups the causes, or else the newest letters.
func (q letterSearch) groupedSQL() string {
	parts := `
		SELECT task, error, 1 AS letters, is_step, l.id AS example, l.created_at AS oldest_at, l.created_at AS newest_at
		FROM (` + q.newestSQL() + `) m, LATERAL (SELECT * FROM queueflow.dead_letters WHERE id = m.id LIMIT 1) l WHERE ` + q.hasTextSQL(`error`)
	if q.byCause {
		parts = `
			SELECT task, error, letters, shelf = 'step' AS is_step, oldest_id AS example, oldest_at, newest.created_at AS newest_at
			FROM (` + q.causesSQL() + `) b, LATERAL (` + ofCauseSQL + ` ` + newestFirst + ` LIMIT 1) newest`
	}
	return `FROM (` + parts + `) parts GROUP BY task, error`
}
