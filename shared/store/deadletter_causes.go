package store

import "context"

// A cause is the letters of a bin that share an error and a task. Causes are counted as letters come
// and go, so going through them costs the same however many letters each has.

// maxCauses is how many are worth going through. Beyond it errors are likely to be all distinct, and
// the letters, which are in order, fill a page sooner.
const maxCauses = 5000

// ofCauseSQL selects (created_at, id) of the letters of the cause b.
var ofCauseSQL = `SELECT created_at, id FROM queueflow.letter_index i
	WHERE ` + inBinSQL + ` AND digest = b.digest AND (b.kind_task <> '' OR ` + ofLetterSQL(`task = b.task`) + `)`

// countsSQL selects the counts of the filter's causes, and their deltas, whatever text they contain.
func (q letterSearch) countsSQL() string {
	wanted := inBinSQL + ` AND (@task::text IS NULL OR task = @task)`
	if q.ErrorEquals != nil {
		wanted += ` AND digest = (SELECT queueflow.digest_of(@error))`
	}
	return `SELECT b.*, c.digest, c.task, c.letters FROM ` + binsSQL + `, LATERAL (
		SELECT * FROM queueflow.letter_counts WHERE ` + wanted + ` UNION ALL
		SELECT * FROM queueflow.letter_deltas WHERE ` + wanted + ` OFFSET 0) c`
}

// causesSQL selects the filter's causes, at any time, each with its oldest letter.
func (q letterSearch) causesSQL() string {
	return `
		SELECT b.*, l.* FROM (
			SELECT kind, kind_task, shelf, reason, digest, task, sum(letters)::bigint AS letters
			FROM (` + q.countsSQL() + `) c GROUP BY kind, kind_task, shelf, reason, digest, task HAVING sum(letters) > 0) b,
		LATERAL (SELECT id AS oldest_id, created_at AS oldest_at, error FROM queueflow.dead_letters
		         WHERE id = (SELECT id FROM (` + ofCauseSQL + ` ` + oldestFirst + ` LIMIT 1) oldest) LIMIT 1) l
		WHERE ` + q.hasTextSQL(`error`) + ` OFFSET 0`
}

func (s *Store) hasFewCauses(ctx context.Context, q letterSearch) (bool, error) {
	if q.throughJobs() {
		return false, nil
	}
	causes, err := queryValue[int](ctx, s, `SELECT count(*) FROM (`+q.countsSQL()+` LIMIT @most_letters) c`, q.args(q.span(), maxCauses+1))
	return causes <= maxCauses, err
}
