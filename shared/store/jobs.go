package store

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// jobRow is a job as it is scanned. One jobRow may be used for row after row.
type jobRow struct {
	job.Job
	id                                      pgtype.UUID
	priority                                int32
	payload, result, metadata, extras, step []byte
	config, idempotencyKey, lastError       pgtype.Text
	startedAt, completedAt, nextRetryAt     pgtype.Timestamptz

	decoded string // the config that Job.Config was made from
}

func (r *jobRow) job() (job.Job, error) {
	if r.decoded != r.config.String || !r.config.Valid {
		r.Config, r.decoded = job.DefaultConfig, r.config.String
		if r.config.Valid {
			if err := json.Unmarshal([]byte(r.decoded), &r.Config); err != nil {
				return job.Job{}, err
			}
		}
	}
	j := r.Job
	j.ID, j.Config.Priority, j.IdempotencyKey = r.id.Bytes, r.priority, r.idempotencyKey.String
	j.Payload, j.Result, j.Metadata = r.payload, r.result, r.metadata
	j.StartedAt, j.CompletedAt, j.NextRetryAt = r.startedAt.Time, r.completedAt.Time, r.nextRetryAt.Time
	if j.Metadata == nil {
		j.Metadata = job.Empty
	}
	j.Metadata = job.WithExtras(j.Metadata, r.extras)
	if r.lastError.Valid {
		j.Error = new(r.lastError.String)
	}
	if r.step != nil {
		if err := json.Unmarshal(r.step, &j.Step); err != nil {
			return job.Job{}, err
		}
		j.WorkflowID, j.StepName = j.Step.WorkflowID, j.Step.Name
	}
	return j, nil
}

// jobColumns are the columns of the view job_states that scanJob reads.
const jobColumns = `j.id, j.tenant, j.queue, j.task, j.payload, j.config::text, j.priority, j.metadata,
	j.idempotency_key, j.status::text, j.created_at, j.due, j.started_at, j.finished_at, j.deliveries,
	j.retries, j.error, j.next_retry_at, j.result, j.step::text, j.extras::text`

func scanJob(row pgx.CollectableRow) (job.Job, error) { return scanJobAnd(row) }

func scanJobAnd(row pgx.CollectableRow, more ...any) (job.Job, error) {
	var r jobRow
	err := row.Scan(append([]any{
		&r.id, &r.Tenant, &r.Queue, &r.Task, &r.payload, &r.config, &r.priority, &r.metadata,
		&r.idempotencyKey, &r.Status, &r.CreatedAt, &r.ScheduledAt, &r.startedAt, &r.completedAt, &r.DeliveryCount,
		&r.RetryCount, &r.lastError, &r.nextRetryAt, &r.result, &r.step, &r.extras,
	}, more...)...)
	if err != nil {
		return job.Job{}, err
	}
	return r.job()
}

// Job returns one of the tenant's jobs.
func (s *Store) Job(ctx context.Context, tenant string, id job.ID) (job.Job, error) {
	found, err := query(ctx, s, scanJob, `SELECT `+jobColumns+` FROM queueflow.job_states j WHERE id = $1`, uuidOf(id))
	if err == nil {
		err = s.addContexts(ctx, eachJob(found))
	}
	return owned(found, err, "job", id, func(j job.Job) bool { return j.Tenant == tenant })
}

// jobStatus is Job without the weight of the payload.
func (s *Store) jobStatus(ctx context.Context, tenant string, id job.ID) (job.Status, error) {
	type row struct {
		Tenant string
		Status job.Status
	}
	found, err := query(ctx, s, pgx.RowToStructByPos[row], `SELECT tenant, status::text FROM queueflow.job_states WHERE id = $1`, uuidOf(id))
	r, err := owned(found, err, "job", id, func(r row) bool { return r.Tenant == tenant })
	return r.Status, err
}

// QueuesOf returns each job's queue, or "" where there is no such job.
func (s *Store) QueuesOf(ctx context.Context, ids []job.ID) ([]string, error) {
	return query(urgent(ctx), s, pgx.RowTo[string], `
		SELECT coalesce((SELECT queue FROM queueflow.jobs WHERE id = asked.id), '')
		FROM unnest($1::uuid[]) WITH ORDINALITY AS asked (id, n) ORDER BY n`, uuidsOf(ids))
}
