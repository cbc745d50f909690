package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// JobSummary is as much of a job as a row of a table shows. Its size does not depend on the job's.
type JobSummary struct {
	ID                   job.ID
	Queue, Task          string
	Status               job.Status
	CreatedAt, Due       time.Time
	LeasedAt, FinishedAt *time.Time
	Deliveries           int32
	Payload, Error       string // how they start
}

func (j JobSummary) position() Position { return Position{j.CreatedAt, j.ID} }

// summariesSQL reads the jobs whose ids a query finds, newest first.
func summariesSQL(found string) string {
	return `
		SELECT j.* FROM (SELECT id AS listed FROM (` + found + `) m) m, LATERAL (
			SELECT id, queue, task, status::text, created_at, due, leased_at, finished_at, deliveries,
			       substr(payload, 1, 160), coalesce(substr(error, 1, 160), '')
			FROM queueflow.job_states WHERE id = m.listed LIMIT 1) j ` + newestFirst
}

var scanSummary = pgx.RowToStructByPos[JobSummary]

// What one search of payloads reads.
const (
	SearchedJobs  = 1000
	SearchedChars = 4096 // of each payload
)

// Browsing chooses the jobs to summarize.
type Browsing struct {
	job.Filter
	Statuses []job.Status // at least one
	Payload  *string      // text that it contains, in any ASCII case
}

// JobSummaries lists the tenant's jobs, newest first. A search of payloads looks at SearchedJobs
// of those that the rest of b allows; its page may be short, or empty, and yet have a next.
func (s *Store) JobSummaries(ctx context.Context, tenant string, b Browsing, paging Paging) (page Page[JobSummary], err error) {
	q := jobSearch{Filter: b.Filter, tenant: tenant, statuses: b.Statuses}
	rest, _ := paging.rest(q.span())
	if b.Payload != nil {
		return s.searchPayloads(ctx, q, rest, *b.Payload, paging.Limit)
	}
	page.Items, err = query(ctx, s, scanSummary, summariesSQL(q.sql(newestFirst)), q.args(rest, paging.Limit+1))
	page.cut(paging.Limit, len(page.Items), JobSummary.position)
	return page, err
}

func (s *Store) searchPayloads(ctx context.Context, q jobSearch, rest span, text string, limit int) (page Page[JobSummary], err error) {
	args := q.args(rest, SearchedJobs)
	args["text"], args["chars"] = text, SearchedChars
	type searched struct {
		Position
		Matches *bool // nil if the job has just been deleted
	}
	window, err := query(ctx, s, pgx.RowToStructByPos[searched], `
		SELECT created_at, id, (SELECT strpos(lower(substr(payload, 1, @chars) COLLATE "C"), lower(@text COLLATE "C")) > 0
		                        FROM queueflow.jobs WHERE id = p.id)
		FROM (`+q.sql(newestFirst)+`) p `+newestFirst, args)
	if err != nil {
		return page, err
	}
	var found []job.ID
	for i, j := range window {
		if j.Matches != nil && *j.Matches {
			found = append(found, j.ID)
		}
		if len(found) == limit || i == SearchedJobs-1 {
			page.Next = &j.Position
			break
		}
	}
	page.Items, err = query(ctx, s, scanSummary, summariesSQL(`SELECT unnest($1::uuid[]) AS id`), uuidsOf(found))
	return page, err
}

// A firing's key is cron:<schedule>:<Unix time>, so a schedule's keys stand together and in order.
const firingsSQL = `
SELECT holder AS id FROM queueflow.idempotency_keys
WHERE tenant = $1 AND key > 'cron:' || $2 || ':' AND key < 'cron:' || $2 || ';' AND scope = 'cron' ORDER BY key DESC LIMIT $3`

// Firings returns the newest jobs that one of the tenant's schedules created on time, as opposed to on request.
func (s *Store) Firings(ctx context.Context, tenant string, scheduleID job.ID, limit int) ([]JobSummary, error) {
	return query(ctx, s, scanSummary, summariesSQL(firingsSQL), tenant, scheduleID.String(), limit)
}
