package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// TriagedLetters is how many of the newest dead letters Triage looks at.
const TriagedLetters = 5000

// Failure is the unreplayed dead letters that share a task and an error.
type Failure struct {
	Example            int64 // the id of one of them
	Task               string
	Error              string // how it starts
	Letters, Steps     int64  // Steps of the Letters belong to workflows
	OldestAt, NewestAt time.Time
}

func openLetters(tenant string, filter job.LetterFilter) letterSearch {
	return letterSearch{filter, tenant, letterShelves(new(false))}
}

// Triage groups the tenant's newest unreplayed dead letters, largest group first. The cause is
// applied after that bound.
func (s *Store) Triage(ctx context.Context, tenant string, filter job.LetterFilter) ([]Failure, error) {
	q := openLetters(tenant, filter)
	return query(ctx, s, pgx.RowToStructByPos[Failure], `
		SELECT min(l.id), task, substr(error, 1, 300), count(*), count(*) FILTER (WHERE is_step), min(l.created_at), max(l.created_at)
		`+q.groupedSQL()+` ORDER BY 4 DESC, 1`, q.args(q.span(), TriagedLetters))
}

// CountOpenLetters counts the tenant's unreplayed dead letters, and stops at most.
func (s *Store) CountOpenLetters(ctx context.Context, tenant string, most int) (int64, error) {
	q := openLetters(tenant, job.LetterFilter{})
	return queryValue[int64](ctx, s, `SELECT count(*) FROM (`+q.sqlWhere(`true`, "")+`) m`, q.args(q.span(), most))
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
