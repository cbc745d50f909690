package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// pageSQL selects columns of the rows that `matching` finds, after skipping as many as the argument
// skipArg says, and for as long as their sizes fit the reply budget. Each ends with how
// many there were without that budget.
func pageSQL(columns, table, alias, size, matching, order, skipArg string) string {
	return fmt.Sprintf(`
		SELECT %[1]s, found FROM (
			SELECT %[3]s.*, count(*) OVER () AS found, row_number() OVER running AS n, sum(%[4]s) OVER running AS bytes
			FROM (SELECT id AS listed FROM (%[5]s) m %[6]s OFFSET %[7]s) m,
			     LATERAL (SELECT * FROM queueflow.%[2]s WHERE id = m.listed LIMIT 1) %[3]s
			WINDOW running AS (%[6]s)) %[3]s
		WHERE n = 1 OR bytes <= %[8]d %[6]s`, columns, table, alias, size, matching, order, skipArg, replyBudget)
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
	q := jobSearch{Filter: filter, tenant: tenant, statuses: statuses}
	rest, skip := paging.rest(q.span())
	args := q.args(rest, skip+paging.Limit+1)
	args["skip"] = skip
	const size = `j.size + coalesce(octet_length(j.result), 0) + coalesce(octet_length(j.error), 0)`
	sql := pageSQL(jobColumns, "job_states", "j", size, q.sql(paging.order()), paging.order(), "@skip")

	var found int
	err := s.run(ctx, func(b *pgx.Batch) {
		b.Queue(sql, args).
			Query(collect(&page.Items, func(row pgx.CollectableRow) (job.Job, error) { return scanJobAnd(row, &found) }))
		if paging.WithTotal {
			b.Queue(`SELECT count(*) FROM (`+q.sql("")+`) m`, q.args(q.span(), nil)).QueryRow(into(&page.Total))
		}
	})
	if err == nil {
		err = s.addContexts(ctx, eachJob(page.Items))
	}
	page.cut(paging.Limit, found, func(j job.Job) Position { return Position{j.CreatedAt, j.ID} })
	return page, err
}

// actOnOldest applies an action, after which a job no longer matches, to the oldest that do. The action
// says how many it caught, and those that escape it are made up for.
func (s *Store) actOnOldest(ctx context.Context, q jobSearch, limit int, act func([]job.ID) (int, error)) (done int, err error) {
	sql := `SELECT id FROM (` + q.sql(oldestFirst) + `) m`
	for {
		wanted := limit - done
		ids, err := query(ctx, s, pgx.RowTo[job.ID], sql, q.args(q.span(), wanted))
		if err != nil || len(ids) == 0 {
			return done, err
		}
		n, err := act(ids)
		if done += n; err != nil || done == limit || len(ids) < wanted {
			return done, err
		}
	}
}
