package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// A worker's longest poll is 30 s, and it leaves its mark at least every pollMarkInterval.
const workerSilence = 40 * time.Second

// circumstances are the facts that decide whether a job may start. They come from the functions
// that a claim uses.
type circumstances struct {
	Tenant      string
	Status      job.Status
	Now, Due    time.Time
	BackingOff  bool
	Paused      bool
	PausedUntil *time.Time
	Concurrency *int32
	Running     int64
	RateUntil   *time.Time
	Key         *string
	KeyBlocked  *string
	KeyUntil    *time.Time
	Ahead       *job.ID // in the key's FIFO line
	LastPoll    *time.Time
}

const circumstancesSQL = `
SELECT j.tenant, j.status::text, now(), j.due, (j.due = j.next_retry_at) IS TRUE,
       (q.paused_until > now()) IS TRUE, nullif(q.paused_until, 'infinity'), q.concurrency,
       (SELECT coalesce(sum(running), 0)::bigint FROM queueflow.totals t WHERE t.tenant = j.tenant AND t.queue = j.queue),
       (SELECT next_at FROM queueflow.allowance(queueflow.line_of(j.tenant, j.queue, ''), q.rate_limit, q.rate_secs, now()) WHERE free = 0),
       j.extras ->> 'key', k.blocked, k.until, nullif(k.head_id, j.id), (SELECT seen_at FROM queueflow.polls WHERE queue = j.queue)
FROM (SELECT * FROM queueflow.job_states WHERE id = $1 LIMIT 1) j
LEFT JOIN LATERAL (SELECT q AS lane, * FROM queueflow.queues q WHERE (tenant, queue) = (j.tenant, j.queue) LIMIT 1) q ON true
LEFT JOIN LATERAL (SELECT * FROM queueflow.key_state(q.lane, queueflow.line_of(j.tenant, j.queue, j.extras ->> 'key'), now())
                   WHERE q.by_key AND j.extras ? 'key' LIMIT 1) k ON true`

// Explain says why one of the tenant's jobs is not running.
func (s *Store) Explain(ctx context.Context, tenant string, id job.ID) (job.Explanation, error) {
	found, err := query(ctx, s, pgx.RowToStructByPos[circumstances], circumstancesSQL, uuidOf(id))
	c, err := owned(found, err, "job", id, func(c circumstances) bool { return c.Tenant == tenant })
	return c.explain(), err
}

func (c circumstances) explain() job.Explanation {
	because := func(reason string, until *time.Time, format string, args ...any) job.Explanation {
		return job.Explanation{Reason: reason, Detail: fmt.Sprintf(format, args...), Until: until}
	}
	keyIs := func(blocked string) bool { return c.KeyBlocked != nil && *c.KeyBlocked == blocked }
	switch {
	case c.Status.Final():
		return because("finished", nil, "the job is %s", c.Status)
	case c.Status == job.Running:
		return because("running", nil, "a worker holds the job")
	case c.Due.After(c.Now) && c.BackingOff:
		return because("backoff", &c.Due, "the last attempt failed, and the next is not due yet")
	case c.Due.After(c.Now):
		return because("scheduled", &c.Due, "the job is not due yet")
	case c.Paused:
		return because("paused", c.PausedUntil, "the queue is paused")
	case keyIs("paused"):
		return because("paused", c.KeyUntil, "key '%s' is paused", *c.Key)
	case keyIs("held"):
		return because("key_busy", nil, "key '%s' is held by a dead letter, until that is replayed or deleted", *c.Key)
	case keyIs("full"):
		return because("key_busy", nil, "key '%s' is running as many jobs as it may", *c.Key)
	case c.Ahead != nil:
		return because("key_busy", nil, "key '%s' runs in order, and job %s is first", *c.Key, c.Ahead)
	case keyIs("rate") && (c.RateUntil == nil || c.RateUntil.Before(*c.KeyUntil)):
		return because("rate_limit", c.KeyUntil, "key '%s' has used up its rate", *c.Key)
	case c.RateUntil != nil:
		return because("rate_limit", c.RateUntil, "the queue has used up its rate")
	case c.Concurrency != nil && c.Running >= int64(*c.Concurrency):
		return because("concurrency", nil, "the queue is running %d jobs, and its limit is %d", c.Running, *c.Concurrency)
	case c.Running == 0 && (c.LastPoll == nil || c.Now.Sub(*c.LastPoll) > workerSilence):
		return because("no_worker", nil, "no worker has asked the queue for jobs lately")
	default:
		return because("waiting_turn", nil, "the job can run, and is waiting for a free worker")
	}
}
