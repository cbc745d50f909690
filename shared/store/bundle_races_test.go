package store

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

const (
	claimSQL  = `SELECT FROM queueflow.claim($1, 1, 1000000, 30, gen_random_uuid(), gen_random_uuid(), '{NULL}', 0, '{}', '{}', '{}', '{}')`
	cancelSQL = `SELECT FROM queueflow.cancel_jobs($1, '{pending,running}', 'by a test')`
)

// beginWith leaves someone else's transaction open after one statement.
func (b *bench) beginWith(t *testing.T, sql string, args ...any) pgx.Tx {
	other := b.begin(t, pgx.TxOptions{})
	must(other.Exec(b.ctx, prepareSQL, 0))
	must(other.Exec(b.ctx, sql, args...))
	return other
}

func (b *bench) awaitBlocked(transactions int) {
	b.eventually("others wait for locks", func() bool {
		return b.number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) >= transactions
	})
}

// waitOutEveryTurn keeps a slow machine from looking like a stuck claim.
func (b *bench) waitOutEveryTurn() {
	b.sql(`ALTER FUNCTION queueflow.await_bundles SET lock_timeout = 0`)
}

func TestClaimsSideBySideTakeTheBestJobsOfBundlesAndNoneGoesShort(t *testing.T) {
	for _, size := range []int{1, 10, 70} {
		t.Run(fmt.Sprint(size, " each"), func(t *testing.T) {
			const claims = 6
			b := newBench(t)
			b.fill(1000)
			b.fill(claims*size, priority(1))
			b.waitOutEveryTurn()
			var wg sync.WaitGroup
			taken := make([][]job.Lease, claims)
			for i := range taken {
				wg.Go(func() { taken[i] = b.claim(size) })
			}
			wg.Wait()
			leases := slices.Concat(taken...)
			require.Len(t, leases, claims*size)
			for _, l := range leases {
				require.EqualValues(t, 1, l.Job.Config.Priority)
			}
		})
	}
}

func TestAStuckClaimHoldsUpOnlyItsOwnBundle(t *testing.T) {
	b := newBench(t)
	b.fill(3 * job.MaxBundle)
	stuck := b.beginWith(t, claimSQL, mail)
	require.Len(t, b.claim(100), 100)
	require.Len(t, b.claim(1), 1)
	b.ok(stuck.Rollback(b.ctx))
	require.Len(t, b.claim(1000), 3*job.MaxBundle-101)
}

func TestRacingReportsOnOneBundleAllCount(t *testing.T) {
	first := newBench(t)
	processes := []*bench{first, openBench(t, first.url), openBench(t, first.url)}
	first.fill(5 * job.MaxBundle)
	leases := first.claim(1000)
	var wg sync.WaitGroup
	for n, b := range processes {
		wg.Go(func() {
			for i, l := range leases {
				switch (i + n) % 3 {
				case 0:
					b.report(job.Complete, l)
				case 1:
					must(b.Report(b.ctx, reportsOf(job.Heartbeat, l))) // which may come too late
				}
			}
		})
	}
	wg.Wait()
	require.Equal(t, len(leases), first.jobsIn("completed"))
}

func TestAStuckClaimIsWaitedForOnlyOnce(t *testing.T) {
	b := newBench(t)
	b.fill(job.MaxBundle)
	stuck, other := b.beginWith(t, claimSQL, mail), b.beginWith(t, `SELECT queueflow.await_bundles($1)`, mail)
	b.ok(stuck.Rollback(b.ctx))
	var waited bool
	b.ok(other.QueryRow(b.ctx, `SELECT queueflow.await_bundles($1)`, mail).Scan(&waited))
	require.False(t, waited)
	b.ok(other.Commit(b.ctx))
	b.ok(other.Conn().QueryRow(b.ctx, `SELECT queueflow.await_bundles($1)`, mail).Scan(&waited))
	require.True(t, waited, "the next transaction starts afresh")
}

func TestACancelDoesNotHideTheRestOfItsBundleFromAClaim(t *testing.T) {
	b := newBench(t)
	b.waitOutEveryTurn()
	b.fill(50)
	urgent := must(b.Enqueue(b.ctx, slices.Repeat([]job.Draft{draft(priority(9))}, 50)))
	cancel := b.beginWith(t, cancelSQL, uuidsOf([]job.ID{urgent[0].ID}))
	claimed := make(chan []job.Lease, 1)
	go func() { claimed <- b.claim(10) }()
	b.awaitBlocked(1)
	b.ok(cancel.Commit(b.ctx))
	require.Equal(t, urgent[1].ID, (<-claimed)[0].Job.ID)
}

func TestACancelDoesNotHideTheRestOfItsBundleFromAResend(t *testing.T) {
	b := newBench(t)
	b.fill(50)
	claim := Claim{Queue: mail, MaxJobs: 50, LeaseSecs: 30, ID: "lost"}
	_, leases, err := b.Exchange(b.ctx, nil, claim)
	b.ok(err)
	cancel := b.beginWith(t, cancelSQL, uuidsOf(idsOf(leases[:1])))
	recovered := make(chan []job.Lease, 1)
	go func() {
		claim.Resend = true
		_, again, _ := b.Exchange(b.ctx, nil, claim)
		recovered <- again
	}()
	b.awaitBlocked(1)
	b.ok(cancel.Commit(b.ctx))
	require.Equal(t, leases[1:], <-recovered)
}

func TestCancelsAndReportsLockBundlesInOneOrder(t *testing.T) {
	b := newBench(t)
	b.fill(3 * job.MaxBundle)
	leases := b.claim(1000)
	b.report(job.Complete, leases[0]) // which puts the first bundle last in the heap
	oneOfEach := func(i int) []job.Lease {
		return []job.Lease{leases[i], leases[job.MaxBundle+i], leases[2*job.MaxBundle+i]}
	}
	gate := b.beginWith(t, `SELECT FROM queueflow.leased_bundles WHERE id = $1 FOR UPDATE`, uuidOf(leases[len(leases)-1].Job.ID))

	// Outside the store, which would retry a deadlock.
	var cancel, report pgx.Batch
	cancel.Queue(cancelSQL, uuidsOf(idsOf(oneOfEach(1))))
	queueReports(&report, newSettlement(reportsOf(job.Complete, oneOfEach(2)...)))
	errs := make(chan error, 2)
	for i, batch := range []*pgx.Batch{&cancel, &report} {
		racer := b.beginWith(t, `SELECT`)
		go func() {
			err := racer.SendBatch(b.ctx, batch).Close()
			errs <- errors.Join(err, racer.Rollback(b.ctx))
		}()
		b.awaitBlocked(i + 1)
	}
	b.ok(gate.Rollback(b.ctx))
	b.ok(errors.Join(<-errs, <-errs))
}
