package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// The values of queueflow.shelf.
const openShelf, stepShelf, replayedShelf = "open", "step", "replayed"

const (
	letterInSpanSQL = `(created_at, id) > (@letters_from_at, @letters_from_id) AND (created_at, id) < (@letters_to_at, @letters_to_id)`

	// binsSQL lists the bins b that the filter allows. Bins are explained with the table letter_index.
	binsSQL = `(SELECT k.id AS kind, k.task AS kind_task, shelf, reason
		FROM (` + kindsSQL + `) k, unnest(@shelves::text[]::queueflow.shelf[]) shelf, unnest(enum_range(NULL::queueflow.reason)) reason
		WHERE @reason::text IS NULL OR reason::text = @reason OFFSET 0) b`
	inBinSQL = `(kind, shelf, reason) = (b.kind, b.shelf, b.reason) AND ` + hasMarkSQL
)

// letterSearch writes the query that finds a filter's dead letters.
type letterSearch struct {
	job.LetterFilter
	tenant  string
	shelves []string
	byCause bool // go through the distinct errors, and not through the letters
}

// lettersOf searches all of a filter's letters, or those that were or were not replayed.
func lettersOf(tenant string, filter job.LetterFilter, replayed *bool) letterSearch {
	q := letterSearch{LetterFilter: filter, tenant: tenant}
	if replayed == nil || !*replayed {
		q.shelves = append(q.shelves, openShelf, stepShelf)
	}
	if replayed == nil || *replayed {
		q.shelves = append(q.shelves, replayedShelf)
	}
	return q
}

func (q letterSearch) failedJobs() jobSearch {
	return jobSearch{Filter: q.Filter, tenant: q.tenant, statuses: []job.Status{job.Failed}}
}

// throughJobs says that the filter names a few jobs, by something that letters are not indexed by.
func (q letterSearch) throughJobs() bool { return q.WorkflowID != nil || q.IdempotencyKey != nil }

func (q letterSearch) span() span { return spanOf(q.CreatedAfter, q.CreatedBefore) }

// args are those of sql. A nil most is no limit.
func (q letterSearch) args(s span, most any) pgx.NamedArgs {
	args := q.failedJobs().args(spanOf(nil, nil), nil)
	maps.Copy(args, pgx.NamedArgs{
		"shelves": q.shelves, "reason": q.Reason, "error": q.ErrorEquals, "most_letters": most,
		"letters_from_at": s.from.CreatedAt, "letters_from_id": s.from.number(),
		"letters_to_at": s.to.CreatedAt, "letters_to_id": s.to.number(),
	})
	if q.ErrorContains != nil {
		args["pattern"] = inAnyCase(*q.ErrorContains)
	}
	return args
}

// planText chooses how to look for the text of ErrorContains. The letters found are the same either way.
func (s *Store) planText(ctx context.Context, q *letterSearch) (err error) {
	if q.ErrorContains != nil {
		q.byCause, err = s.hasFewCauses(ctx, *q)
	}
	return err
}

// sql selects (created_at, id) of the first @most_letters dead letters. The order may be empty.
func (q letterSearch) sql(order string) string {
	var found string
	switch {
	case q.throughJobs():
		found = `SELECT p.* FROM (SELECT id AS failed FROM (` + q.failedJobs().sql("") + `) f) f, LATERAL (
			SELECT created_at, id FROM (SELECT *, queueflow.shelf_of(dead_letters) AS shelf FROM queueflow.dead_letters WHERE job_id = failed LIMIT 1) l
			WHERE shelf::text = ANY (@shelves::text[]) AND (@reason::text IS NULL OR reason = @reason)
			  AND (@error::text IS NULL OR error = @error) AND ` + q.hasTextSQL(`error`) + ` AND ` + letterInSpanSQL + ` OFFSET 0) p`
	case q.byCause:
		found = `SELECT p.* FROM (` + q.causesSQL() + `) b, LATERAL (` + ofCauseSQL + ` AND ` + letterInSpanSQL + ` ` + order + ` LIMIT @most_letters) p`
	case q.Key == nil && q.Tag == nil && q.Reason == nil && q.ErrorEquals == nil && !slices.Equal(q.shelves, []string{openShelf}):
		found = eachKindSQL(q.plainScansSQL(order))
	default:
		found = `SELECT p.* FROM ` + binsSQL + `, LATERAL (
			SELECT created_at, id FROM queueflow.letter_index i
			WHERE ` + inBinSQL + ` AND digest = (SELECT queueflow.digest_of(@error)) AND ` + letterInSpanSQL + `
			  AND (@task::text IS NULL OR b.kind_task <> '' OR ` + ofLetterSQL(`task = @task`) + `)
			  AND ` + q.hasTextSQL(ofLetterSQL(`error`)) + ` ` + order + ` LIMIT @most_letters) p`
	}
	return fmt.Sprintf(`SELECT * FROM (%s) merged %s LIMIT @most_letters`, found, order)
}

// plainScansSQL reads the letters of kind k themselves, which takes fewer probes than its bins would.
func (q letterSearch) plainScansSQL(order string) (scans []string) {
	add := func(shelf, condition string) {
		if slices.Contains(q.shelves, shelf) {
			scans = append(scans, fmt.Sprintf(`SELECT created_at, id FROM queueflow.dead_letters
				WHERE %s AND kind = k.id AND %s AND %s AND %s %s LIMIT @most_letters`, condition, letterInSpanSQL, hasTaskSQL(`task`), q.hasTextSQL(`error`), order))
		}
	}
	add(openShelf, `replayed_at IS NULL`)
	add(replayedShelf, `replayed_at IS NOT NULL`)
	return scans
}

func (q letterSearch) hasTextSQL(errorSQL string) string {
	if q.ErrorContains == nil {
		return `true`
	}
	return errorSQL + ` ~ @pattern`
}

// ofLetterSQL evaluates an expression on the letter of the index entry i.
func ofLetterSQL(expression string) string {
	return `(SELECT ` + expression + ` FROM queueflow.dead_letters WHERE id = i.id)`
}

// inAnyCase returns a regular expression for text in which each letter may have any of its cases.
// PostgreSQL's own idea of case depends on the database's locale, and in "C" covers only ASCII.
func inAnyCase(text string) string {
	var pattern []byte
	for _, r := range text {
		pattern = fmt.Appendf(pattern, `[\U%08x`, r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			pattern = fmt.Appendf(pattern, `\U%08x`, other)
		}
		pattern = append(pattern, ']')
	}
	return string(pattern)
}
