package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// maxGroupedLetters bounds the dead letters that one call groups.
const maxGroupedLetters = 50_000

// DeadLetterGroups counts the tenant's newest dead letters by task and error, and returns the largest
// groups. more says that groups were left out, or that older letters were not looked at.
func (s *Store) DeadLetterGroups(
	ctx context.Context, tenant string, filter job.LetterFilter, replayed bool, limit int,
) (groups []job.LetterGroup, more bool, err error) {
	return s.groupLetters(ctx, letterSearch{filter, tenant, letterShelves(&replayed)}, limit, maxGroupedLetters)
}

func (s *Store) groupLetters(ctx context.Context, q letterSearch, limit, letters int) (groups []job.LetterGroup, more bool, err error) {
	args := q.args(q.span(), letters)
	args["groups"] = limit + 1
	err = s.run(ctx, func(b *pgx.Batch) {
		b.Queue(`
			SELECT task, error, count(*), min(l.created_at), max(l.created_at)
			`+q.groupedSQL()+` ORDER BY 3 DESC, 5 DESC, task, error LIMIT @groups`, args).
			Query(collect(&groups, pgx.RowToStructByPos[job.LetterGroup]))
		b.Queue(`SELECT count(*) = @most_letters::bigint FROM (`+q.newestSQL()+`) m`, q.args(q.span(), letters+1)).QueryRow(into(&more))
	})
	bytes := 0
	for i, group := range groups {
		if bytes += len(group.Task) + len(group.Error); i == limit || bytes > replyBudget {
			return groups[:i], true, err
		}
	}
	return groups, more, err
}

// newestSQL leaves out the cause. That has no index, so a rare one would read every letter.
func (q letterSearch) newestSQL() string { return q.sqlWhere(`true`, newestFirst) }

// groupedSQL follows a SELECT. It groups those of the newest letters l that have the cause.
func (q letterSearch) groupedSQL() string {
	return `FROM (` + q.newestSQL() + `) m, LATERAL (SELECT * FROM queueflow.dead_letters WHERE id = m.id LIMIT 1) l
		WHERE ` + hasCauseSQL + ` GROUP BY task, error`
}
