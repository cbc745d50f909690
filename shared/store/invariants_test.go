package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

const placesSQL = `
	SELECT 'scheduled' AS place, id, retries FROM queueflow.scheduled UNION ALL
	SELECT 'ready', id, retries FROM queueflow.ready UNION ALL
	SELECT 'running', id, retries FROM queueflow.leases UNION ALL
	SELECT status::text, id, retries FROM queueflow.outcomes UNION ALL
	SELECT 'ready', queueflow.member_ids(id, members), 0 FROM queueflow.ready_bundles UNION ALL
	SELECT 'running', queueflow.member_ids(id, members), 0 FROM queueflow.leased_bundles UNION ALL
	SELECT 'completed', queueflow.member_ids(id, members), 0 FROM queueflow.completed_bundles`

// jobsIn counts the jobs in the places, whether or not they are in bundles.
func (b *bench) jobsIn(places ...string) int {
	return b.number(`SELECT count(*) FROM (`+placesSQL+`) p WHERE place = ANY ($1)`, places)
}

const allMarksSQL = `queueflow.marks_of_jobs(ARRAY(SELECT id FROM queueflow.jobs)) m`

func differenceSQL(a, b string) string {
	return `((` + a + `) EXCEPT (` + b + `)) UNION ALL ((` + b + `) EXCEPT (` + a + `))`
}

// Each query gives the rows that break an invariant.
var invariants = map[string]string{
	"a job is in exactly one place": `
		SELECT id FROM queueflow.jobs j FULL JOIN (` + placesSQL + `) p USING (id)
		GROUP BY id HAVING count(j.id) <> 1 OR count(p.id) <> 1`,
	"a bundle is named after its last job, and a ready one has no gaps": `
		SELECT FROM (SELECT id, members FROM queueflow.ready_bundles UNION ALL SELECT id, members FROM queueflow.leased_bundles
		             UNION ALL SELECT id, members FROM queueflow.completed_bundles) b WHERE members >> queueflow.slot_of(id) <> 1
		UNION ALL SELECT FROM queueflow.ready_bundles WHERE members::bit(64)::text ~ '10+1'`,
	"a completed bundle's jobs have no history": `
		SELECT queueflow.member_ids(id, members) FROM queueflow.completed_bundles INTERSECT
		(SELECT job_id FROM queueflow.attempts UNION SELECT job_id FROM queueflow.job_logs UNION SELECT job_id FROM queueflow.job_progress)`,
	"every count equals the rows": `
		WITH counted AS (
			SELECT tenant, queue, scheduled, ready, running, completed, failed, cancelled, retries, dead_letters
			FROM queueflow.totals WHERE queue <> '' AND (scheduled, ready, running, completed, failed, cancelled, retries, dead_letters) <> (0, 0, 0, 0, 0, 0, 0, 0)
		), actual AS (
			SELECT j.tenant, j.queue, count(*) FILTER (WHERE place = 'scheduled'), count(*) FILTER (WHERE place = 'ready'),
			       count(*) FILTER (WHERE place = 'running'), count(*) FILTER (WHERE place = 'completed'),
			       count(*) FILTER (WHERE place = 'failed'), count(*) FILTER (WHERE place = 'cancelled'), sum(retries), count(l.id)
			FROM queueflow.jobs j JOIN (` + placesSQL + `) p USING (id) LEFT JOIN queueflow.dead_letters l ON l.job_id = j.id
			GROUP BY j.tenant, j.queue)
		(TABLE counted EXCEPT TABLE actual) UNION ALL (TABLE actual EXCEPT TABLE counted)`,
	"a workflow's counts equal its steps": `
		SELECT FROM queueflow.workflows w, LATERAL (
			SELECT count(*) AS steps, count(*) FILTER (WHERE status = 'pending') AS open,
			       count(*) FILTER (WHERE status = 'completed' OR passed) AS succeeded
			FROM queueflow.steps WHERE workflow_id = w.id) s
		WHERE (w.step_count, w.open, w.succeeded, w.status = 'running') <> (s.steps, s.open, s.succeeded, s.open > 0)`,
	"failed jobs and dead letters pair up": `
		SELECT FROM queueflow.dead_letters l FULL JOIN (SELECT id FROM queueflow.outcomes WHERE status = 'failed') o ON o.id = l.job_id
		WHERE l.id IS NULL OR o.id IS NULL`,
	"nothing hangs from a deleted job": `
		(SELECT job_id FROM queueflow.attempts UNION SELECT job_id FROM queueflow.job_logs UNION SELECT job_id FROM queueflow.job_progress
		 UNION SELECT holder FROM queueflow.idempotency_keys WHERE scope <> 'workflow') EXCEPT SELECT id FROM queueflow.jobs`,
	"the tag index equals the live and completed jobs' tags": differenceSQL(`TABLE queueflow.job_tags`, `
		SELECT * FROM `+allMarksSQL+` WHERE tag <> '' AND NOT EXISTS (SELECT FROM queueflow.outcomes o WHERE o.id = m.id AND status <> 'completed')`),
	"the ended marks equal the failed and cancelled jobs'": differenceSQL(`TABLE queueflow.ended_marks`, `
		SELECT m.*, o.status FROM `+allMarksSQL+` JOIN queueflow.outcomes o USING (id) WHERE o.status <> 'completed'`),
	"the letter index equals the letters": differenceSQL(`TABLE queueflow.letter_index`, `
		SELECT e.* FROM queueflow.dead_letters l, queueflow.entries_of(l) e`),
	"the letter counts equal the letters": differenceSQL(`
		SELECT kind, shelf, reason, key, tag, digest, task, sum(letters)
		FROM (TABLE queueflow.letter_counts UNION ALL TABLE queueflow.letter_deltas) c GROUP BY 1, 2, 3, 4, 5, 6, 7 HAVING sum(letters) <> 0`, `
		SELECT e.kind, e.shelf, e.reason, key, tag, digest, task, count(*)
		FROM queueflow.dead_letters l, queueflow.entries_of(l) e WHERE digest <> '' GROUP BY 1, 2, 3, 4, 5, 6, 7`),
	"only a throttle's key outlives its job": `
		SELECT job_id FROM queueflow.dedupe_keys WHERE until IS NULL EXCEPT SELECT id FROM queueflow.jobs`,
	"nothing hangs from a deleted workflow": `
		(SELECT workflow_id FROM queueflow.steps UNION SELECT workflow_id FROM queueflow.signals UNION SELECT root_id FROM queueflow.workflows
		 UNION SELECT holder FROM queueflow.idempotency_keys WHERE scope = 'workflow'
		 UNION (SELECT workflow_id FROM queueflow.context_parts EXCEPT SELECT workflow_id FROM queueflow.jobs))
		EXCEPT SELECT id FROM queueflow.workflows`,
}

func (b *bench) brokenInvariants() (broken []string) {
	b.sql(`ANALYZE`)
	for name, sql := range invariants {
		if b.number(`SELECT count(*) FROM (`+sql+`) broken`) > 0 {
			broken = append(broken, name)
		}
	}
	return broken
}

func (b *bench) checkInvariants() { require.Empty(b.t, b.brokenInvariants()) }

func TestInvariantsNoticeDamage(t *testing.T) {
	b := newBench(t)
	b.enqueue()
	b.sql(`INSERT INTO queueflow.scheduled SELECT * FROM queueflow.ready`)
	require.ElementsMatch(t, []string{"a job is in exactly one place", "every count equals the rows"}, b.brokenInvariants())
	b.sql(`DELETE FROM queueflow.scheduled`)
}

// Two processes move the same jobs in every way at once, while a reader looks them up.
func TestRacingMovesLoseNothing(t *testing.T) {
	const jobs = 3000
	first := newBench(t)
	processes := []*bench{first, openBench(t, first.url)}
	var ids []job.ID
	for batch := range jobs / 100 {
		drafts := make([]job.Draft, 100)
		for i := range drafts {
			drafts[i] = draft(retries(2), after(time.Duration(i-50)*10*time.Millisecond))
			if batch%2 == 0 {
				drafts[i].RunAt = nil // so that they are bundled
			} else if i%4 == 0 {
				marked("some")(&drafts[i])
			}
		}
		for _, r := range must(first.Enqueue(t.Context(), drafts)) {
			ids = append(ids, r.ID)
		}
	}

	ctx, stop := context.WithCancel(t.Context())
	var completed, cancelled atomic.Int64
	var racers sync.WaitGroup
	race := func(seed uint64, step func(*bench, *rand.Rand) error) {
		random := rand.New(rand.NewPCG(seed, 0))
		racers.Go(func() {
			for ctx.Err() == nil && assert.NoError(t, step(processes[random.IntN(2)], random)) {
				time.Sleep(time.Millisecond)
			}
		})
	}
	actions := []job.Action{job.Complete, job.Fail, job.Release, job.Heartbeat}
	for seed := range uint64(4) {
		race(seed, func(b *bench, random *rand.Rand) error {
			_, leases, err := b.Exchange(b.ctx, nil, Claim{Queue: mail, MaxJobs: 20, LeaseSecs: 1})
			var reports []*job.Report
			for _, l := range leases {
				reports = append(reports, reportsOf(actions[random.IntN(len(actions))], l)...)
			}
			if err != nil {
				return err
			}
			verdicts, err := b.Report(b.ctx, reports)
			for i, v := range verdicts {
				if v.Err == nil && reports[i].Action == job.Complete {
					completed.Add(1)
				}
			}
			return err
		})
	}
	race(10, func(b *bench, random *rand.Rand) error {
		err := b.Cancel(b.ctx, acme, ids[random.IntN(jobs)])
		if err == nil {
			cancelled.Add(1)
		} else if fault.KindOf(err) != fault.Conflict {
			return err
		}
		return nil
	})
	race(11, func(b *bench, _ *rand.Rand) error {
		n, err := b.CancelMatching(b.ctx, acme, job.Filter{}, []job.Status{job.Running}, 3)
		cancelled.Add(int64(n))
		return err
	})
	race(12, func(b *bench, random *rand.Rand) error {
		_, err := b.Job(b.ctx, acme, ids[random.IntN(jobs)])
		return err
	})
	race(13, func(b *bench, _ *rand.Rand) error {
		_, err := b.ReclaimExpired(b.ctx, 10)
		return errors.Join(err, b.MarkPresent(b.ctx), b.PromoteDue(b.ctx, 10), b.RollUpCounts(b.ctx))
	})
	first.eventually("every job has ended", func() bool {
		return first.jobsIn("completed", "failed", "cancelled") == jobs
	})
	stop()
	racers.Wait()

	require.EqualValues(t, completed.Load(), first.number(`SELECT count(*) FROM queueflow.job_status WHERE status = 'completed'`))
	require.EqualValues(t, cancelled.Load(), first.number(`SELECT count(*) FROM queueflow.job_status WHERE status = 'cancelled'`))
	require.Zero(t, first.number(`SELECT count(*) FROM queueflow.job_status WHERE delivery_count > 3`))
}
