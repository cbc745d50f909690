package store

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

func TestMovesNeverRewriteThePayload(t *testing.T) {
	b := newBench(t)
	var noise string
	for len(noise) < 64<<10 {
		noise += rand.Text()
	}
	id := b.enqueue(retries(1), func(d *job.Draft) { d.Payload = job.With(job.Empty, job.MemberOf("noise", noise)) })
	const versionSQL = `SELECT xmin::text::bigint + xmax::text::bigint FROM queueflow.jobs`
	version := b.number(versionSQL)

	b.report(job.Fail, b.claim(1)...)
	lease := b.claim(1)[0]
	b.report(job.Heartbeat, lease)
	// The least of several, since a checkpoint adds a page image to the next write.
	least := 1 << 30
	for range 5 {
		var plan []struct {
			Plan struct {
				Bytes int `json:"WAL Bytes"`
			}
		}
		b.ok(b.pool.QueryRow(b.ctx, `EXPLAIN (ANALYZE, WAL, FORMAT JSON) SELECT * FROM queueflow.extend_leases($1, $2, '{30}')`,
			uuidsOf([]job.ID{id}), uuidsOf([]job.ID{id.Mix(lease.Token)})).Scan(&plan))
		least = min(least, plan[0].Plan.Bytes)
	}
	require.Positive(t, least)
	require.Less(t, least, 300, "bytes of WAL for a heartbeat")
	b.report(job.Complete, lease)
	require.Equal(t, version, b.number(versionSQL))
}

// A shared row would show as a wait here, or as a multixact among the row versions.
func TestOpenMovesOnOneQueueShareNoRow(t *testing.T) {
	b := newBench(t)
	b.fill(3)
	b.ok(b.RollUpCounts(b.ctx))
	b.ok(b.Resume(b.ctx, acme, mail))
	for _, lease := range b.claim(3) {
		batch := new(pgx.Batch)
		batch.Queue(prepareSQL, 1)
		queueReports(batch, newSettlement(reportsOf(job.Complete, lease)))
		newDraftRows(&insertion{drafts: []job.Draft{draft(), draft(on("new"))}}).queueInsert(batch)
		c := &claiming{Claim: Claim{Queue: mail, MaxJobs: 1, LeaseSecs: 30}}
		b.queueClaim(batch, c)
		open := b.begin(t, pgx.TxOptions{})
		require.NoError(t, open.SendBatch(b.ctx, batch).Close())
		require.Len(t, c.leases, 1)
		t.Cleanup(func() { b.ok(open.Commit(b.ctx)) })
	}
	for _, table := range []string{"kinds", "queues", "counts"} {
		require.Zero(t, b.number(`SELECT count(*) FROM queueflow.`+table+` WHERE xmax <> 0`), "rows of %s are locked", table)
	}
}

func TestWakeUpsAreCoalescedAndSentOutsideTheCommit(t *testing.T) {
	b := newBench(t)
	var sent atomic.Int64
	release := make(chan struct{})
	b.notifier.send = func(queues []string) {
		assert.Equal(t, []string{mail}, queues)
		sent.Add(1)
		<-release
	}
	var producers sync.WaitGroup
	for range 64 {
		producers.Go(func() {
			_, err := b.Enqueue(b.ctx, []job.Draft{draft()})
			assert.NoError(t, err)
		})
	}
	producers.Wait() // while the first notification is still stuck
	close(release)
	b.Flush()
	require.Contains(t, []int64{1, 2}, sent.Load())
}

func TestAWakeUpReachesAnotherProcess(t *testing.T) {
	b := newBench(t)
	other := openBench(t, b.url)
	var listening sync.WaitGroup
	listening.Go(func() { other.Listen(t.Context(), "") })
	t.Cleanup(listening.Wait)
	w := other.waitlists.join(&claiming{Claim: Claim{Queue: mail}})
	defer other.waitlists.leave(w)
	b.eventually("the other process is woken", func() bool {
		b.enqueue()
		return len(w.waitlist.wake) == 1
	})
}

func TestAnEnqueueHandsItsJobToAWaitingClaim(t *testing.T) {
	b := newBench(t)
	b.eventually("a job is created and leased by one transaction", func() bool {
		done := make(chan []job.Lease)
		go func() {
			_, leases, _ := b.Exchange(t.Context(), nil, Claim{Queue: mail, MaxJobs: 1, LeaseSecs: 30, Wait: true})
			done <- leases
		}()
		time.Sleep(20 * time.Millisecond)
		id := b.enqueue(retries(7), priority(2), keyed(rand.Text()), func(d *job.Draft) { d.Metadata = job.Object(`{"a":1}`) })
		leases := <-done
		require.Equal(t, b.get(id), leases[0].Job)
		defer b.report(job.Complete, leases...)
		return b.number(`SELECT count(*) FROM queueflow.jobs j JOIN queueflow.leases l USING (id) WHERE j.xmin = l.xmin`) > 0
	})
}

func TestConcurrentEnqueuesShareCommitsButNotFaults(t *testing.T) {
	b := newBench(t)
	blocker := b.begin(t, pgx.TxOptions{})
	must(blocker.Exec(b.ctx, `INSERT INTO queueflow.idempotency_keys VALUES ($2, $1, 'held', 'job')`, acme, uuidOf(job.NewSecret())))
	blocked := make(chan error)
	go func() {
		_, err := b.Enqueue(b.ctx, []job.Draft{draft(keyed("held"))})
		blocked <- err
	}()

	const producers, each = 64, 10
	var running sync.WaitGroup
	for p := range producers {
		running.Go(func() {
			for i := range each {
				bad := p == 0 && i == 0
				d := draft(keyed(fmt.Sprint(p, "/", i)))
				if bad {
					d.Payload = job.Object("\x00") // which the database refuses
				}
				_, err := b.Enqueue(b.ctx, []job.Draft{d})
				assert.Equal(t, bad, err != nil, "error: %v", err)
			}
		})
	}
	running.Wait()
	require.Equal(t, producers*each-1, b.number(`SELECT count(*) FROM queueflow.jobs`))
	require.Less(t, b.number(`SELECT count(DISTINCT xmin::text) FROM queueflow.jobs`), producers*each/2)

	b.ok(blocker.Rollback(b.ctx))
	if err := <-blocked; err != nil {
		require.Equal(t, codeLockTimeout, sqlState(err), "on a slow machine its patience may run out first")
	}
}

func TestADeadlockIsRetried(t *testing.T) {
	b := newBench(t)
	tries := 0
	b.ok(b.run(b.ctx, func(batch *pgx.Batch) {
		newDraftRows(&insertion{drafts: []job.Draft{draft()}}).queueInsert(batch)
		if tries++; tries == 1 {
			batch.Queue(`DO $$ BEGIN RAISE deadlock_detected; END $$`)
		}
	}))
	require.Equal(t, []int{2, 1}, []int{tries, b.number(`SELECT count(*) FROM queueflow.jobs`)})
}

// A pooler in transaction mode may offer no prepared statements.
func TestEveryMoveWorksWithoutPreparedStatements(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeExec, pgx.QueryExecModeCacheDescribe} {
		t.Run(mode.String(), func(t *testing.T) {
			m := newMetered(t, func(c *pgx.ConnConfig) { c.DefaultQueryExecMode = mode })
			m.lifecycle()
			require.Len(t, must(m.ReplayMatching(m.ctx, acme, job.LetterFilter{}, 10, 0)), 1)
			require.Len(t, m.claim(10), 1)
			m.expireLeases()
			require.Equal(t, 1, must(m.ReclaimExpired(m.ctx, 10)))
			const stored = 5 + 2*job.MaxBundle
			require.Len(t, must(m.Jobs(m.ctx, acme, job.Filter{}, job.Statuses, Paging{Limit: 200, WithTotal: true})).Items, stored)
			require.Len(t, must(m.Queues(m.ctx, acme)), 1)
			require.Equal(t, stored, must(m.Purge(m.ctx, Retention{time.Microsecond, time.Microsecond}, 10)))
		})
	}
}

func TestTheDatabasesDefaultIsolationDoesNotApply(t *testing.T) {
	b := newBench(t)
	b.sql(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = serializable', current_database()); END $$`)
	other := openBench(t, b.url)
	require.Equal(t, "read committed", must(queryValue[string](b.ctx, other.Store, `SHOW transaction_isolation`)))
}

func TestAClaimOfLargeJobsLeavesTheRestUnlocked(t *testing.T) {
	b := newBench(t)
	b.fill(40, func(d *job.Draft) { d.Payload = job.With(job.Empty, job.MemberOf("pad", strings.Repeat("x", 200_000))) })
	batch, c := new(pgx.Batch), &claiming{Claim: Claim{Queue: mail, MaxJobs: 100, LeaseSecs: 30}}
	b.queueClaim(batch, c)
	open := b.begin(t, pgx.TxOptions{})
	require.NoError(t, open.SendBatch(b.ctx, batch).Close())
	require.Equal(t, []int{7, 7}, []int{len(c.leases), len(b.claim(100))})
	b.ok(open.Commit(b.ctx))
}

func TestAFloorNeverHidesAJobThatThisProcessHandedBack(t *testing.T) {
	b := newBench(t)
	b.fill(3, after(-time.Hour))
	b.fill(3)
	leases := b.claim(4)
	b.cursors.queues[mail].rescanAt = time.Now().Add(time.Hour)
	b.report(job.Release, leases[0])
	require.Equal(t, idsOf(leases[:1]), idsOf(b.claim(1)))
}

func TestHeartbeatsThatShareACommitAreAllAccepted(t *testing.T) {
	b := newBench(t)
	b.enqueue()
	lease := b.claim(1)[0]
	b.report(job.Heartbeat, lease, lease)
}
