package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// A list merges one short index scan for each kind and place that the filter allows, so its cost
// does not depend on how much history there is. All list queries start with the same arguments:
//
//	$1 tenant, $2 queue, $3 task, ($4, $5) from, ($6, $7) to, $8 most rows to find (NULL: all)
const (
	kindsSQL = `SELECT id, task FROM queueflow.kinds
		WHERE tenant = $1 AND ($2::text IS NULL OR queue = $2) AND ($3::text IS NULL OR task IN ($3, ''))`
	inSpanSQL = `(created_at, id) > ($4, $5) AND (created_at, id) < ($6, $7)`
)

// shelves lists, by status, the indexed sets of rows that hold such jobs. Leases are few and have
// no such index; they are read by id, since their heap stays as large as it has ever been.
var shelves = map[job.Status][]string{
	job.Pending:   {`ready p WHERE deliveries = 0`, `scheduled p WHERE deliveries = 0`},
	job.Retrying:  {`ready p WHERE deliveries > 0`, `scheduled p WHERE deliveries > 0`},
	job.Completed: {`outcomes p WHERE status = 'completed'`},
	job.Failed:    {`outcomes p WHERE status = 'failed'`},
	job.Cancelled: {`outcomes p WHERE status = 'cancelled'`},
}

// AllStatuses matches every job.
var AllStatuses = []job.Status{job.Pending, job.Retrying, job.Running, job.Completed, job.Failed, job.Cancelled}

// mergeSQL selects (created_at, id) from the shelves of each matching kind. taskOf gives the task of
// row p, for the kind that stands for many tasks.
func mergeSQL(shelves []string, taskOf, order string) string {
	scans := make([]string, len(shelves))
	for i, shelf := range shelves {
		scans[i] = fmt.Sprintf(`(SELECT created_at, id FROM queueflow.%s AND kind = k.id AND %s
			AND ($3::text IS NULL OR k.task <> '' OR %s = $3) %s LIMIT $8)`, shelf, inSpanSQL, taskOf, order)
	}
	return fmt.Sprintf(`SELECT p.* FROM (%s) k, LATERAL (%s) p`, kindsSQL, strings.Join(scans, ` UNION ALL `))
}

// matchingJobsSQL selects (created_at, id) of the first $8 jobs with the statuses, in order.
func matchingJobsSQL(statuses []job.Status, order string) string {
	const taskOf = `(SELECT task FROM queueflow.jobs WHERE id = p.id)`
	var parts, wanted []string
	for _, status := range statuses {
		wanted = append(wanted, shelves[status]...)
	}
	if len(wanted) > 0 {
		parts = append(parts, mergeSQL(wanted, taskOf, order))
	}
	if slices.Contains(statuses, job.Running) {
		parts = append(parts, `SELECT created_at, id FROM (SELECT * FROM queueflow.leases
			WHERE tenant = $1 AND ($2::text IS NULL OR queue = $2) ORDER BY id OFFSET 0) p
			WHERE `+inSpanSQL+` AND ($3::text IS NULL OR `+taskOf+` = $3)`)
	}
	return fmt.Sprintf(`SELECT * FROM (%s) merged %s LIMIT $8`, strings.Join(parts, ` UNION ALL `), order)
}

// pageSQL selects columns of the rows that `matching` finds, after skipping as many as the argument
// numbered skipArg says, and for as long as their sizes fit the reply budget. Each ends with how
// many there were without that budget.
func pageSQL(columns, table, alias, size, matching, order string, skipArg int) string {
	return fmt.Sprintf(`
		SELECT %[1]s, found FROM (
			SELECT %[3]s.*, count(*) OVER () AS found, row_number() OVER running AS n, sum(%[4]s) OVER running AS bytes
			FROM (SELECT id AS listed FROM (%[5]s) m %[6]s OFFSET $%[7]d) m,
			     LATERAL (SELECT * FROM queueflow.%[2]s WHERE id = m.listed LIMIT 1) %[3]s
			WINDOW running AS (%[6]s)) %[3]s
		WHERE n = 1 OR bytes <= %[8]d %[6]s`, columns, table, alias, size, matching, order, skipArg, replyBudget)
}

func jobArgs(tenant string, f job.Filter, s span, most any, more ...any) []any {
	return append([]any{tenant, f.Queue, f.Task, s.from.CreatedAt, uuidOf(s.from.ID), s.to.CreatedAt, uuidOf(s.to.ID), most}, more...)
}

// Jobs lists the tenant's jobs that match the filter and have one of the statuses. A page ends
// early rather than outgrow the reply budget.
func (s *Store) Jobs(ctx context.Context, tenant string, filter job.Filter, statuses []job.Status, paging Paging) (Page[job.Job], error) {
	var page Page[job.Job]
	if len(statuses) == 0 {
		if paging.WithTotal {
			page.Total = new(int64)
		}
		return page, nil
	}
	whole := spanOf(filter.CreatedAfter, filter.CreatedBefore)
	rest, skip := paging.rest(whole)
	const size = `j.size + coalesce(octet_length(j.result), 0) + coalesce(octet_length(j.error), 0)`
	sql := pageSQL(jobColumns, "job_states", "j", size, matchingJobsSQL(statuses, paging.order()), paging.order(), 9)

	var found int
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, jobArgs(tenant, filter, rest, skip+paging.Limit+1, skip)...).
			Query(collect(&page.Items, func(row pgx.CollectableRow) (job.Job, error) { return scanJobAnd(row, &found) }))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) FROM (`+matchingJobsSQL(statuses, "")+`) m`, jobArgs(tenant, filter, whole, nil)...).
				QueryRow(into(&page.Total))
		}
	})
	if err == nil {
		err = s.addContexts(ctx, eachJob(page.Items))
	}
	page.cut(paging.Limit, found, func(j job.Job) Position { return Position{j.CreatedAt, j.ID} })
	return page, err
}
