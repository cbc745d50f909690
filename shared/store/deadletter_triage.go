package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// TriagedLetters is how many of the newest dead letters Triage looks at, when the counts cannot answer.
const TriagedLetters = 5000

// Failure is the unreplayed dead letters that share a task and an error.
type Failure struct {
	Example            int64 // the id of one of them
	Task               string
	Error              string // how it starts
	Letters, Steps     int64  // Steps of the Letters belong to workflows
	OldestAt, NewestAt time.Time
}

// Triage groups the tenant's unreplayed dead letters, largest group first.
func (s *Store) Triage(ctx context.Context, tenant string, filter job.LetterFilter) ([]Failure, error) {
	q := lettersOf(tenant, filter, new(false))
	if err := s.planGroups(ctx, &q); err != nil {
		return nil, err
	}
	return query(ctx, s, pgx.RowToStructByPos[Failure], `
		SELECT min(example), task, substr(error, 1, 300), sum(letters)::bigint, sum(letters * is_step::integer)::bigint, min(oldest_at), max(newest_at)
		`+q.groupedSQL()+` ORDER BY 4 DESC, 1`, q.args(q.span(), TriagedLetters))
}

// CountOpenLetters counts the tenant's unreplayed dead letters, and stops at most.
func (s *Store) CountOpenLetters(ctx context.Context, tenant string, most int) (int64, error) {
	q := lettersOf(tenant, job.LetterFilter{}, new(false))
	return queryValue[int64](ctx, s, `SELECT count(*) FROM (`+q.sql("")+`) m`, q.args(q.span(), most))
}

// LetterOf returns the dead letter of one of the tenant's jobs, or nil if it has none.
func (s *Store) LetterOf(ctx context.Context, tenant string, jobID job.ID) (*job.DeadLetter, error) {
	found, err := query(ctx, s, pgx.RowToAddrOfStructByPos[job.DeadLetter],
		`SELECT `+letterColumns+` FROM queueflow.dead_letters WHERE job_id = $1 AND tenant = $2`, uuidOf(jobID), tenant)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}
