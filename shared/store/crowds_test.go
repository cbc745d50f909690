package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

// fillEach enqueues n jobs, each with the option for its number.
func (b *bench) fillEach(n int, vary func(i int) option) {
	drafts := make([]job.Draft, n)
	for i := range drafts {
		drafts[i] = draft(vary(i))
	}
	for batch := range slices.Chunk(drafts, fillBatch) {
		must(b.Enqueue(b.ctx, batch))
	}
}

func TestQueueStatsDoNotGrowWithPriorities(t *testing.T) {
	m := newMetered(t)
	m.enqueue(priority(-1), after(-time.Hour))
	stats := func(priorities int) cost {
		m.fillEach(priorities, func(i int) option { return priority(int32(i)) })
		return m.cost(func() { require.GreaterOrEqual(t, *must(m.Queues(m.ctx, acme))[0].OldestAgeSecs, int64(3600)) })
	}
	requireFlat(t, stats(200), stats(many), "queues")
}

// Retention must keep up with any number of producers and workers, so each page that it reads counts.
func TestDeletingAJobCostsNoMoreThanCreatingAndRunningIt(t *testing.T) {
	m := newMetered(t)
	for _, opts := range [][]option{nil, {after(0)}} {
		living := m.cost(func() {
			m.fill(5000, opts...)
			m.drain(job.Complete)
		})
		deleting := m.cost(func() { require.Equal(t, 5000, must(m.Purge(m.ctx, Retention{Finished: time.Microsecond}, 1000))) })
		require.Less(t, deleting.pages, living.pages)
	}
}

func tenantNumbered(i int) option { return of(fmt.Sprint("tenant", i)) }

func perTenant(leases []job.Lease) map[string]int {
	counts := map[string]int{}
	for _, l := range leases {
		counts[l.Job.Tenant]++
	}
	return counts
}

func TestALargeClaimCostsLittleMoreAmongManyTenants(t *testing.T) {
	claimAmong := func(t *testing.T, tenants int) cost {
		m := newMetered(t)
		m.fillEach(10_000, func(i int) option {
			// A time keeps them out of bundles, which are cheaper the fewer tenants there are.
			return func(d *job.Draft) { tenantNumbered(i * tenants / 10_000)(d); d.RunAt = new(time.Now()) }
		})
		return m.cost(func() { m.report(job.Complete, m.claim(1000)...) })
	}
	var costs [2]cost
	t.Run("claims", func(t *testing.T) {
		t.Run("one tenant", func(t *testing.T) { costs[0] = claimAmong(t, 1) })
		t.Run("a thousand", func(t *testing.T) { costs[1] = claimAmong(t, 1000) })
	})
	require.Less(t, costs[1].pages, costs[0].pages*5/4)
}

func TestLargeClaimsGoRoundManyTenantsBeforeAnyHasASecondTurn(t *testing.T) {
	b := newBench(t)
	const tenants, turn = 200, 8
	// Every other tenant has too few jobs to fill its turn.
	b.fillEach(tenants/2, func(i int) option { return tenantNumbered(2 * i) })
	b.fillEach(tenants/2*30, func(i int) option { return tenantNumbered(2*(i/30) + 1) })

	const lap = tenants / 2 * (1 + turn)
	served := perTenant(slices.Concat(b.claim(lap/2), b.claim(lap/2+2*turn)))
	require.Len(t, served, tenants)
	for tenant, jobs := range served {
		require.LessOrEqual(t, jobs, 2*turn, tenant)
	}
	require.Equal(t, tenants/2*31-lap-2*turn, b.drain(job.Complete))
}

// exchangeAtOnce makes the claims wait for the same commit, each with a report on one of the leases.
func (b *bench) exchangeAtOnce(held []job.Lease, claims ...Claim) [][]job.Lease {
	terms := claimTerms{mail, claims[0].LeaseSecs}
	g := b.exchanges.enter(terms)
	defer b.exchanges.leave(terms)
	g.leading = true

	got := make([][]job.Lease, len(claims))
	var callers sync.WaitGroup
	for i, claim := range claims {
		callers.Go(func() {
			verdicts, leases, err := b.Exchange(b.ctx, reportsOf(job.Complete, held[i]), claim)
			b.ok(err)
			b.ok(verdicts[0].Err)
			got[i] = leases
		})
	}
	b.eventually("all are waiting", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return len(g.waiting) == len(claims)
	})
	g.passLead()
	callers.Wait()
	return got
}

func claimOf(jobs int, id string) Claim {
	return Claim{Queue: mail, MaxJobs: jobs, LeaseSecs: 30, ID: id}
}

func TestSmallExchangesShareACommitAndKeepTheirOwnClaims(t *testing.T) {
	m := newMetered(t)
	m.fillEach(200, func(i int) option { return tenantNumbered(i % 3) })
	var claims []Claim
	for i := range 40 {
		claims = append(claims, claimOf(1+i%maxJointJobs, []string{fmt.Sprint("claim", i), "", ""}[i%3]))
	}
	held := m.claim(len(claims))

	var got [][]job.Lease
	require.EqualValues(t, 1, m.cost(func() { got = m.exchangeAtOnce(held, claims...) }).trips)
	require.Empty(t, m.exchanges.groups)
	for i, claim := range claims {
		require.Len(t, got[i], claim.MaxJobs)
		if claim.Resend = claim.ID != ""; claim.Resend {
			_, resent, err := m.Exchange(m.ctx, nil, claim)
			require.NoError(t, err)
			require.ElementsMatch(t, idsOf(got[i]), idsOf(resent))
		}
		m.report(job.Complete, got[i]...)
	}
	require.EqualValues(t, 140, m.jobsIn("completed"))
}

func TestAJointClaimSharesOutTooFewJobs(t *testing.T) {
	b := newBench(t)
	b.fill(6)
	for _, leases := range b.exchangeAtOnce(b.claim(3), claimOf(4, "a"), claimOf(4, "b"), claimOf(4, "c")) {
		require.Len(t, leases, 1)
	}
}

func TestAClosedClaimCostsTheOthersInItsCommitNothing(t *testing.T) {
	b := newBench(t)
	b.fill(6)
	_, _, err := b.Exchange(b.ctx, nil, Claim{Queue: mail, LeaseSecs: 30, ID: "closed", Resend: true})
	require.NoError(t, err)
	got := b.exchangeAtOnce(b.claim(3), claimOf(1, "a"), claimOf(1, "closed"), claimOf(1, "b"))
	require.Equal(t, []int{1, 0, 1}, []int{len(got[0]), len(got[1]), len(got[2])})
}

func TestEachClaimInACommitHasRoomForALargeJob(t *testing.T) {
	b := newBench(t)
	b.fill(4)
	held := b.claim(4)
	b.fill(4, func(d *job.Draft) { d.Payload = job.Object(`{"text":"` + strings.Repeat("x", replyBudget/2) + `"}`) })
	for _, leases := range b.exchangeAtOnce(held, slices.Repeat([]Claim{claimOf(1, "")}, 4)...) {
		require.Len(t, leases, 1)
	}
}

func TestALockedLeaseHoldsUpNoOtherExchange(t *testing.T) {
	b := newBench(t)
	b.fill(4)
	held := b.claim(2)
	other := b.begin(t, pgx.TxOptions{})
	must(other.Exec(b.ctx, `SELECT FROM queueflow.leases WHERE id = $1 FOR UPDATE`, uuidOf(held[0].Job.ID)))
	var unlocking sync.WaitGroup
	unlocking.Go(func() {
		b.eventually("the other exchange is done", func() bool { return b.get(held[1].Job.ID).Status == job.Completed })
		b.ok(other.Rollback(b.ctx))
	})
	for _, leases := range b.exchangeAtOnce(held, claimOf(1, "a"), claimOf(1, "b")) {
		require.Len(t, leases, 1)
	}
	unlocking.Wait()
}
