package store

import (
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

const (
	letterInSpanSQL = `(created_at, id) > (@letters_from_at, @letters_from_id) AND (created_at, id) < (@letters_to_at, @letters_to_id)`
	hasCauseSQL     = `(@reason::text IS NULL OR reason = @reason) AND (@error::text IS NULL OR error = @error)
		AND (@pattern::text IS NULL OR error ~ @pattern)`
)

// letterSearch writes the query that finds a filter's dead letters.
type letterSearch struct {
	job.LetterFilter
	tenant  string
	shelves []string // conditions on a letter, each with an index of its own
}

// letterShelves are those of all letters, or of those that were or were not replayed.
func letterShelves(replayed *bool) (wanted []string) {
	if replayed == nil || !*replayed {
		wanted = append(wanted, `replayed_at IS NULL`)
	}
	if replayed == nil || *replayed {
		wanted = append(wanted, `replayed_at IS NOT NULL`)
	}
	return wanted
}

func (q letterSearch) failedJobs() jobSearch {
	return jobSearch{Filter: q.Filter, tenant: q.tenant, statuses: []job.Status{job.Failed}}
}

func (q letterSearch) span() span { return spanOf(q.CreatedAfter, q.CreatedBefore) }

// args are those of sql. A nil most is no limit.
func (q letterSearch) args(s span, most any) pgx.NamedArgs {
	args := q.failedJobs().args(spanOf(nil, nil), nil)
	maps.Copy(args, pgx.NamedArgs{
		"reason": q.Reason, "error": q.ErrorEquals, "pattern": nil, "most_letters": most,
		"letters_from_at": s.from.CreatedAt, "letters_from_id": s.from.number(),
		"letters_to_at": s.to.CreatedAt, "letters_to_id": s.to.number(),
	})
	if q.ErrorContains != nil {
		args["pattern"] = inAnyCase(*q.ErrorContains)
	}
	return args
}

// sql selects (created_at, id) of the first @most_letters dead letters. The order may be empty.
func (q letterSearch) sql(order string) string { return q.sqlWhere(hasCauseSQL, order) }

// sqlWhere is sql with another condition in place of the filter's cause.
func (q letterSearch) sqlWhere(condition, order string) string {
	var found string
	if q.Key != nil || q.Tag != nil || q.WorkflowID != nil || q.IdempotencyKey != nil {
		// These are indexed for jobs only, in another order, so all that have failed are read.
		found = fmt.Sprintf(`SELECT p.* FROM (SELECT id AS failed FROM (%s) f) f, LATERAL (
				SELECT created_at, id FROM (SELECT * FROM queueflow.dead_letters WHERE job_id = failed LIMIT 1) l
				WHERE (%s) AND %s AND %s OFFSET 0) p`,
			q.failedJobs().sql(""), strings.Join(q.shelves, ` OR `), letterInSpanSQL, condition)
	} else {
		scans := make([]string, len(q.shelves))
		for i, shelf := range q.shelves {
			scans[i] = fmt.Sprintf(`SELECT created_at, id FROM queueflow.dead_letters
				WHERE %s AND kind = k.id AND %s AND %s AND %s %s LIMIT @most_letters`, shelf, letterInSpanSQL, hasTaskSQL(`task`), condition, order)
		}
		found = eachKindSQL(scans)
	}
	return fmt.Sprintf(`SELECT * FROM (%s) merged %s LIMIT @most_letters`, found, order)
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
