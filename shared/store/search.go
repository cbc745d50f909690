package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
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

// bundleShelves hold bundles of such jobs, none of which has a key or a tag.
var bundleShelves = map[job.Status]string{job.Pending: `ready_bundles`, job.Completed: `completed_bundles`}

const runningSQL = `
	(SELECT created_at, id FROM queueflow.leases WHERE ` + inLaneSQL + ` ORDER BY id) UNION ALL
	(SELECT created_at, queueflow.member_ids(id, members) FROM queueflow.leased_bundles b WHERE ` + inLaneSQL + ` ORDER BY b.id)`

const (
	kindsSQL = `SELECT id, task FROM queueflow.kinds
		WHERE tenant = @tenant AND (@queue::text IS NULL OR queue = @queue) AND (@task::text IS NULL OR task IN (@task, ''))`
	inLaneSQL    = `tenant = @tenant AND (@queue::text IS NULL OR queue = @queue)`
	afterFromSQL = `(created_at, id) > (@from_at, @from_id)`
	beforeToSQL  = `(created_at, id) < (@to_at, @to_id)`
	inSpanSQL    = afterFromSQL + ` AND ` + beforeToSQL
	hasMarkSQL   = `key = coalesce(@key::text, '') AND tag = coalesce(@tag::text, '')`
	taskOfSQL    = `(SELECT task FROM queueflow.jobs WHERE id = p.id)`
)

var oldestFirst, newestFirst = Paging{Ascending: true}.order(), Paging{}.order()

// jobSearch writes the query that finds a filter's jobs. It merges one short index scan for each
// kind and shelf that the filter allows, so its cost does not depend on how much history there is.
type jobSearch struct {
	job.Filter
	tenant   string
	statuses []job.Status
	also     string // a further condition on the job j, if any
}

// args are those of sql. A nil most is no limit.
func (q jobSearch) args(s span, most any) pgx.NamedArgs {
	args := pgx.NamedArgs{
		"tenant": q.tenant, "queue": q.Queue, "task": q.Task, "key": q.Key, "tag": q.Tag,
		"idempotency_key": q.IdempotencyKey, "statuses": namesOf(q.statuses), "most": most,
		"from_at": s.from.CreatedAt, "from_id": uuidOf(s.from.ID), "to_at": s.to.CreatedAt, "to_id": uuidOf(s.to.ID),
	}
	if q.WorkflowID != nil {
		args["workflow_id"] = uuidOf(*q.WorkflowID)
	}
	return args
}

func (q jobSearch) span() span { return spanOf(q.CreatedAfter, q.CreatedBefore) }

// sql selects (created_at, id) of the first @most jobs. The order may be empty.
func (q jobSearch) sql(order string) string {
	switch {
	case q.IdempotencyKey != nil:
		return q.amongSQL(`id = ANY (ARRAY(
			SELECT holder FROM queueflow.idempotency_keys WHERE tenant = @tenant AND key = @idempotency_key))`, order)
	case q.WorkflowID != nil:
		return q.amongSQL(`workflow_id = @workflow_id`, order)
	case q.markedSQL() != "" && len(q.statuses) == len(job.Statuses):
		// Every job is on some shelf, so there is nothing to hop between.
		scans := []string{q.plainScanSQL(q.markedSQL(), order)}
		if q.Tag != nil {
			scans = slices.Concat(scans, q.scansSQL(job.Failed, order), q.scansSQL(job.Cancelled, order))
		}
		return mergedSQL([]string{eachKindSQL(scans)}, order)
	}
	var parts, scans []string
	for _, status := range q.statuses {
		scans = append(scans, q.scansSQL(status, order)...)
	}
	if len(scans) > 0 {
		parts = append(parts, eachKindSQL(scans))
	}
	if slices.Contains(q.statuses, job.Running) {
		parts = append(parts, `SELECT created_at, id FROM (`+runningSQL+` OFFSET 0) p
			WHERE `+inSpanSQL+` AND (@task::text IS NULL OR `+taskOfSQL+` = @task) AND `+q.fitsSQL())
	}
	return mergedSQL(parts, order)
}

func mergedSQL(parts []string, order string) string {
	return fmt.Sprintf(`SELECT * FROM (%s) merged %s LIMIT @most`, strings.Join(parts, ` UNION ALL `), order)
}

// eachKindSQL runs the scans once for each kind k that the filter allows.
func eachKindSQL(scans []string) string {
	return fmt.Sprintf(`SELECT p.* FROM (%s) k, LATERAL ((%s)) p`, kindsSQL, strings.Join(scans, `) UNION ALL (`))
}

// hasTaskSQL checks the task of a row of kind k, which is in doubt only if k stands for many tasks.
func hasTaskSQL(task string) string {
	return `(@task::text IS NULL OR k.task <> '' OR ` + task + ` = @task)`
}

// fitsSQL checks those conditions on the job p.id that only its row in `jobs` can answer.
func (q jobSearch) fitsSQL() string {
	var conditions []string
	add := func(wanted bool, condition string) {
		if wanted {
			conditions = append(conditions, condition)
		}
	}
	add(q.Key != nil, `j.extras ->> 'key' = @key`)
	add(q.Tag != nil, `j.extras -> 'tags' ? @tag`)
	add(q.WorkflowID != nil, `j.workflow_id = @workflow_id`)
	add(q.IdempotencyKey != nil, `j.idempotency_key = @idempotency_key`)
	add(q.also != "", q.also)
	if len(conditions) == 0 {
		return `true`
	}
	return `(SELECT ` + strings.Join(conditions, ` AND `) + ` FROM queueflow.jobs j WHERE j.id = p.id)`
}

// amongSQL searches the few jobs that a condition finds by itself.
func (q jobSearch) amongSQL(condition, order string) string {
	return fmt.Sprintf(`
		SELECT created_at, id FROM (
			SELECT created_at, id FROM (SELECT created_at, id, tenant, queue, task FROM queueflow.jobs WHERE %s OFFSET 0) few
			WHERE %s AND (@task::text IS NULL OR task = @task) AND %s %[5]s OFFSET 0) p
		WHERE %[4]s AND (SELECT status::text FROM queueflow.job_states WHERE id = p.id) = ANY (@statuses) %[5]s LIMIT @most`,
		condition, inLaneSQL, inSpanSQL, q.fitsSQL(), order)
}

// markedSQL is the indexed set of rows that have the filter's tag and key, if it has either.
// A job that fails or is cancelled leaves job_tags, but cannot leave the index of keys.
func (q jobSearch) markedSQL() string {
	switch {
	case q.Tag != nil:
		return `job_tags p WHERE ` + hasMarkSQL
	case q.Key != nil:
		return `jobs p WHERE extras ? 'key' AND (extras ->> 'key') COLLATE "C" = @key`
	default:
		return ""
	}
}

func (q jobSearch) wantedSQL() string {
	return inSpanSQL + ` AND ` + hasTaskSQL(taskOfSQL) + ` AND ` + q.fitsSQL()
}

// scansSQL finds the first @most jobs of kind k in each set that holds a status.
func (q jobSearch) scansSQL(status job.Status, order string) (scans []string) {
	if q.markedSQL() != "" && (status == job.Failed || status == job.Cancelled) {
		return []string{q.plainScanSQL(fmt.Sprintf(`ended_marks p WHERE status = '%s' AND %s`, status, hasMarkSQL), order)}
	}
	for _, shelf := range shelves[status] {
		scans = append(scans, q.scanSQL(shelf, order))
	}
	if shelf, bundled := bundleShelves[status]; bundled && q.markedSQL() == "" {
		scans = append(scans, q.bundleScanSQL(shelf, order))
	}
	return scans
}

// scanSQL finds the first @most jobs of kind k on a shelf.
func (q jobSearch) scanSQL(shelf, order string) string {
	if q.markedSQL() == "" {
		return q.plainScanSQL(shelf, order)
	}
	return fmt.Sprintf(`%s SELECT created_at, id FROM hops p WHERE shared AND %s LIMIT @most`, hopsSQL(q.markedSQL(), shelf, order), q.wantedSQL())
}

func (q jobSearch) plainScanSQL(rows, order string) string {
	return fmt.Sprintf(`SELECT created_at, id FROM queueflow.%s AND kind = k.id AND %s %s LIMIT @most`, rows, q.wantedSQL(), order)
}

// bundleScanSQL is plainScanSQL for bundles. It sorts only among jobs that were created together.
func (q jobSearch) bundleScanSQL(shelf, order string) string {
	return fmt.Sprintf(`SELECT created_at, id FROM (
		SELECT created_at, member AS id FROM queueflow.%s b, queueflow.member_ids(b.id, b.members) member
		WHERE kind = k.id AND created_at BETWEEN @from_at AND @to_at) p WHERE %s %s LIMIT @most`, shelf, q.wantedSQL(), order)
}

// hopsSQL defines `hops`, which yields in order the rows of kind k that two sets share. Each set in
// turn skips to where the other has got, so there are no more hops than the smaller one has rows:
// neither a tag's finished jobs nor the others on the shelf are read through.
func hopsSQL(marked, shelf, order string) string {
	start, onward, beforeEnd := `@from_at::timestamptz, @from_id::uuid`, `>=`, beforeToSQL
	if order == newestFirst {
		start, onward, beforeEnd = `@to_at::timestamptz, @to_id::uuid`, `<=`, afterFromSQL
	} else {
		order = oldestFirst
	}
	return fmt.Sprintf(`
		WITH RECURSIVE hops (created_at, id, shared) AS (
			SELECT %[1]s, false
			UNION ALL
			SELECT s.created_at, s.id, s.id = m.id FROM hops h,
			LATERAL (SELECT created_at, id FROM queueflow.%[2]s AND kind = k.id AND (created_at, id) %[4]s (h.created_at, h.id)
			         AND %[5]s AND NOT (h.shared AND id = h.id) %[6]s LIMIT 1) m,
			LATERAL (SELECT created_at, id FROM queueflow.%[3]s AND kind = k.id AND (created_at, id) %[4]s (m.created_at, m.id)
			         %[6]s LIMIT 1) s)`, start, marked, shelf, onward, beforeEnd, order)
}
