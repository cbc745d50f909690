package store

import (
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// replyBudget is where a reply stops adding jobs. With one more job of the largest size, and
// escaped once more, the reply still fits Lambda's 6 MB.
const replyBudget = 1536 << 10

// atOnce is the soonest that a claim is told to try again.
const atOnce = time.Millisecond

// Claim asks for jobs.
type Claim struct {
	Queue     string
	MaxJobs   int
	LeaseSecs int
	Wait      bool   // for something to claim
	ID        string // the worker's own name for this claim, if it gave one
	Singly    bool   // the worker will report each job in a call of its own
	Resend    bool   // return what the claim named ID holds, and close it
}

// claiming is a Claim in progress: the latest try, and what that found.
type claiming struct {
	Claim
	seats    []string // if it stands for several claims, the ID of the one that each job is for
	started  time.Time
	hint     hint
	leases   []job.Lease
	leasedAt time.Time         // by the database's clock
	turns    map[string]int64  // the number of each tenant, by which they take turns
	lines    map[job.ID]job.ID // of the jobs whose keys take turns
	holders  map[job.ID]string // the seat that each job went to
	retryIn  time.Duration     // until a limit next lets a job through, if that is known
	over     bool              // there is no point in waiting, even with no leases
}

// queueClaim adds the statements of one try.
func (s *Store) queueClaim(b *pgx.Batch, c *claiming) {
	*c = claiming{Claim: c.Claim, seats: c.seats, started: time.Now()}
	defer s.pollMarks.queueIfDue(b, c.Queue)
	switch {
	case c.Resend:
		// Waits for the claim itself, if it is running right now.
		b.Queue(`SELECT pg_advisory_xact_lock(queueflow.lock_id('claim', $1))`, c.ID)
		b.Queue(`INSERT INTO queueflow.closed_claims VALUES ($1, clock_timestamp()) ON CONFLICT DO NOTHING`, c.ID)
		// A bundle that is being broken up leaves leases that only a later statement can see.
		b.Queue(`SELECT FROM queueflow.leased_bundles WHERE queue = $1 AND claim_id = $2 ORDER BY id FOR UPDATE`, c.Queue, c.ID)
		b.Queue(renewClaimSQL, c.Queue, c.ID, c.LeaseSecs).Query(collect(&c.leases, scanLease))
	case c.MaxJobs > 0:
		secret := job.NewSecret()
		// Reports that share a bundle's row would wait for each other.
		bundleSecret := pgtype.UUID{Bytes: secret.ForBundles(), Valid: !c.Singly && c.MaxJobs > maxJointJobs}
		c.hint = s.cursors.hint(c.Queue)
		b.Queue(`SELECT * FROM queueflow.claim($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
			c.Queue, c.MaxJobs, replyBudget, c.LeaseSecs, uuidOf(secret), bundleSecret, c.claimIDs(),
			c.hint.lastTurn, c.hint.tenants, c.hint.turns, c.hint.ranks, c.hint.dues).Query(c.scan(secret))
	case c.Wait:
		b.Queue(`SELECT queueflow.has_claimable($1)`, c.Queue).QueryRow(into(&c.over))
	}
}

func (c *claiming) claimIDs() []pgtype.Text {
	if c.seats == nil {
		return []pgtype.Text{textOf(c.ID)}
	}
	ids := make([]pgtype.Text, len(c.seats))
	for i, id := range c.seats {
		ids[i] = textOf(id)
	}
	return ids
}

// scan reads rows of the SQL type `delivery`.
func (c *claiming) scan(secret job.ID) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		r := jobRow{Job: job.Job{Queue: c.Queue, Status: job.Running}}
		var createdAt, due pgtype.Timestamptz
		var priority, deliveries, retries pgtype.Int4
		var tenant, task, holder pgtype.Text
		var turn pgtype.Int8
		var line pgtype.UUID
		var bundled pgtype.Bool
		c.turns, c.holders = map[string]int64{}, map[job.ID]string{}
		_, err := pgx.ForEachRow(rows, []any{
			&r.id, &createdAt, &due, &priority, &deliveries, &retries, &tenant, &turn, &c.leasedAt, &r.startedAt, &task, &r.payload,
			&r.config, &r.metadata, &r.idempotencyKey, &r.step, &r.extras, &r.lastError, &r.nextRetryAt, &line, &holder, &bundled,
		}, func() error {
			if !r.id.Valid {
				// A closed claim that went on waiting would swallow the wake-ups of others.
				c.retryIn, c.over = max(due.Time.Sub(c.leasedAt), atOnce), !due.Valid
				return nil
			}
			if line.Valid {
				if c.lines == nil {
					c.lines = map[job.ID]job.ID{}
				}
				c.lines[r.id.Bytes] = line.Bytes
			}
			if holder.Valid {
				c.holders[r.id.Bytes] = holder.String
			}
			if tenant.String != r.Tenant {
				c.turns[tenant.String] = turn.Int64
			}
			r.Tenant, r.Task, r.CreatedAt = tenant.String, task.String, createdAt.Time
			r.ScheduledAt, r.startedAt.Time = orElse(due, r.CreatedAt), orElse(r.startedAt, c.leasedAt)
			r.priority, r.DeliveryCount, r.RetryCount = priority.Int32, deliveries.Int32+1, retries.Int32
			j, err := r.job()
			if c.leases == nil {
				c.leases = make([]job.Lease, 0, c.MaxJobs)
			}
			token := j.ID.Mix(secret)
			if bundled.Bool {
				token = j.ID.Mix(secret.ForBundles())
			}
			c.leases = append(c.leases, job.Lease{Job: j, Token: token})
			return err
		})
		return err
	}
}

func orElse(t pgtype.Timestamptz, fallback time.Time) time.Time {
	if t.Valid {
		return t.Time
	}
	return fallback
}

const renewClaimSQL = `
WITH bundles AS (
	UPDATE queueflow.leased_bundles SET expires_at = clock_timestamp() + $3::integer * interval '1 second', term_secs = $3
	WHERE id = ANY (ARRAY(SELECT id FROM queueflow.leased_bundles WHERE queue = $1 AND claim_id = $2 ORDER BY id)) AND claim_id = $2
	RETURNING id, members
), singles AS (
	UPDATE queueflow.leases SET expires_at = queueflow.lease_end(clock_timestamp(), $3, leased_at, max_secs), term_secs = $3
	WHERE id = ANY (ARRAY(SELECT id FROM queueflow.leases WHERE queue = $1 AND claim_id = $2 ORDER BY id)) AND claim_id = $2
	RETURNING id
)
SELECT ` + jobColumns + `, j.secret
FROM (SELECT queueflow.member_ids(id, members) AS id FROM bundles UNION ALL TABLE singles) renewed, LATERAL (SELECT * FROM queueflow.job_states WHERE id = renewed.id LIMIT 1) j`

func scanLease(row pgx.CollectableRow) (job.Lease, error) {
	var secret job.ID
	j, err := scanJobAnd(row, &secret)
	return job.Lease{Job: j, Token: j.ID.Mix(secret)}, err
}

// claimed does what follows the commit of a try. It reports whether to try again at once, because
// a floor may have hidden jobs.
func (s *Store) claimed(c *claiming) (again bool) {
	c.sortLeases()
	if c.Resend || c.MaxJobs == 0 {
		return false
	}
	for i := range c.leases {
		j := &c.leases[i].Job
		// A run_at in the past is not time spent in the queue.
		s.activity.QueueWait.Observe(max(0, min(c.leasedAt.Sub(j.ScheduledAt), c.leasedAt.Sub(j.CreatedAt))).Seconds())
		s.jobWatchers.touch(j.ID)
	}
	return s.cursors.advance(c)
}
