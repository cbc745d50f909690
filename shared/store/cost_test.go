package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

// lifecycle takes a few urgent jobs through every move, and returns what each move cost.
func (m metered) lifecycle() map[string]cost {
	costs := map[string]cost{}
	var id job.ID
	var leases []job.Lease
	step := func(name string, work func()) { costs[name] = m.cost(work) }
	step("enqueue", func() { m.fill(4, priority(2), retries(0)) })
	step("keyed enqueue", func() { id = m.enqueue(keyed(job.NewSecret().String())) })
	step("get", func() { m.get(id) })
	step("cancel", func() { m.ok(m.Cancel(m.ctx, acme, id)) })
	step("claim", func() { leases = m.claim(4) })
	require.Len(m.t, leases, 4)
	step("heartbeat", func() { m.report(job.Heartbeat, leases...) })
	step("complete", func() { m.report(job.Complete, leases[:3]...) })
	step("repeat", func() { m.report(job.Complete, leases[0]) })
	step("fail", func() { m.report(job.Fail, leases[3]) })
	step("attempts", func() { must(m.Attempts(m.ctx, acme, leases[3].Job.ID)) })

	step("enqueue bundles", func() { m.fill(2*job.MaxBundle, priority(2)) })
	step("claim from a bundle", func() { leases = m.claim(20) })
	step("get from a bundle", func() { m.get(leases[0].Job.ID) })
	step("heartbeat in a bundle", func() { m.report(job.Heartbeat, leases[0]) })
	step("complete in a bundle", func() { m.report(job.Complete, leases[:10]...) })
	step("delete from a bundle", func() { m.ok(m.DeleteJob(m.ctx, acme, leases[1].Job.ID)) })
	step("cancel in a bundle", func() { m.ok(m.Cancel(m.ctx, acme, leases[10].Job.ID)) })
	step("claim singly from a bundle", func() { leases = append(leases[11:], m.claim(1)...) })
	m.report(job.Complete, append(leases, m.claim(2*job.MaxBundle-21)...)...)
	return costs
}

func (m metered) requireFlatLifecycle(t *testing.T, small map[string]cost) {
	t.Helper()
	for name, large := range m.lifecycle() {
		requireFlat(t, small[name], large, name)
	}
}

// crowd puts many rows in every table that a move touches.
func (m metered) crowd() {
	m.fill(many, retries(0))
	m.drain(job.Fail)
	fillBothWays := func() {
		m.fill(many/2, after(0))
		m.fillEach(many/2, func(i int) option { return task(fmt.Sprint("task", i/minBundle%2)) })
	}
	fillBothWays()
	m.drain(job.Complete)
	fillBothWays()
	for len(m.claim(1000)) > 0 {
		continue
	}
	fillBothWays()
	m.fill(many, after(time.Hour))
	// These keep a claim with no floor from the dead entries of all that was claimed.
	m.enqueue(priority(1))
	m.fill(minBundle, priority(1))
}

func TestPlansMadeOnTinyTablesSurviveABurst(t *testing.T) {
	for _, analyzed := range []string{"never", "empty", "tiny"} {
		t.Run("analyzed "+analyzed, func(t *testing.T) {
			m := newMetered(t)
			if analyzed == "tiny" {
				m.lifecycle()
			}
			if analyzed != "never" {
				m.sql(`VACUUM ANALYZE`)
			}
			m.lifecycle()
			small := m.lifecycle()
			m.crowd()
			m.requireFlatLifecycle(t, small)
		})
	}
}

func TestPlansMadeOnHugeTablesSuitEmptyOnes(t *testing.T) {
	m := newMetered(t)
	m.lifecycle()
	small := m.lifecycle()
	m.fill(many)
	m.sql(`ANALYZE`)
	m.drain(job.Complete)
	m.vacuum()
	m.lifecycle()
	m.requireFlatLifecycle(t, small)
}

func TestClaimsNeverWalkJobsThatCannotRun(t *testing.T) {
	m := newMetered(t)
	claimOne := func() cost {
		id := m.enqueue()
		return m.cost(func() { require.Equal(t, []job.ID{id}, idsOf(m.claim(10))) })
	}
	claimOne()
	small := claimOne()
	m.fill(many, priority(9), after(time.Hour))
	m.fill(many, priority(9), of("aaa"))
	m.fill(many, on("other"))
	m.ok(m.Pause(m.ctx, "aaa", mail, nil))
	requireFlat(t, small, claimOne(), "claim")
}

func TestAClaimTakesNoMoreThanItAsksUnderAnyStatistics(t *testing.T) {
	m := newMetered(t)
	for _, tenant := range []string{"a", "b", "c"} {
		m.sql(`ANALYZE`)
		m.fill(1000, of(tenant))
		for _, n := range []int{1, 2, 7, 100} {
			before := m.jobsIn("running")
			require.Len(t, m.claim(n), n)
			require.Equal(t, before+n, m.jobsIn("running"))
		}
	}
}

func TestEnqueueLeaseAndReportTakeOneRoundTripEach(t *testing.T) {
	m := newMetered(t)
	costs := m.lifecycle()
	for _, name := range []string{"enqueue", "keyed enqueue", "claim", "heartbeat", "complete", "fail", "claim from a bundle", "complete in a bundle"} {
		require.EqualValues(t, 1, costs[name].trips, name)
	}
	m.fill(2)
	reports := reportsOf(job.Complete, m.claim(1)...)
	require.EqualValues(t, 1, m.cost(func() {
		_, leases, err := m.Exchange(m.ctx, reports, Claim{Queue: mail, MaxJobs: 1, LeaseSecs: 30})
		require.NoError(t, err)
		require.Len(t, leases, 1)
	}).trips)
}

func TestAHeldSnapshotDoesNotMakeClaimsWalkTheDead(t *testing.T) {
	m := newMetered(t)
	m.fill(2, after(-time.Hour))
	m.claim(1)
	claimOne := func() cost { return m.cost(func() { require.Len(t, m.claim(1), 1) }) }
	small := claimOne()

	snapshot := m.begin(t, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	must(snapshot.Exec(m.ctx, `SELECT 1 FROM queueflow.jobs`))
	for i := range many/1000 + 1 {
		m.fill(1000, after(-time.Hour+time.Duration(i)*time.Second))
	}
	for range many / 1000 {
		m.report(job.Complete, m.claim(1000)...)
	}
	require.Positive(t, must(m.Snapshot(m.ctx)).HorizonAge)

	// A scan from the head comes round now and then; the rest start at the floor.
	cheapest := func() cost {
		return slices.MinFunc([]cost{claimOne(), claimOne(), claimOne()}, func(a, b cost) int { return int(a.pages - b.pages) })
	}
	keepFloors := func() { m.cursors.queues[mail].rescanAt = time.Now().Add(time.Hour) }
	keepFloors()
	floored := cheapest()
	require.Less(t, floored.pages, small.pages*3+100)

	urgent := m.enqueue(priority(1))
	require.Equal(t, []job.ID{urgent}, idsOf(m.claim(1)), "a floor hides no higher priority")
	m.claim(1)
	backdated := m.enqueue(after(-2 * time.Hour))
	walk := m.cost(func() { require.Equal(t, backdated, m.claim(2)[0].Job.ID, "a rescan finds what is below the floor") })
	require.Greater(t, walk.pages, 2*floored.pages, "without a floor the dead entries cost")

	m.ok(snapshot.Rollback(m.ctx))
	m.vacuum()
	m.cursors.queues[mail].rescanAt = time.Now()
	requireFlat(t, small, claimOne(), "claim")
}

func TestReadsDoNotGrowWithHistory(t *testing.T) {
	m := newMetered(t)
	rare := "rare"
	m.fill(20, task(rare), retries(0))
	m.drain(job.Fail)
	m.fill(20, on(rare))
	must(m.CancelMatching(m.ctx, acme, job.Filter{}, job.LiveStatuses, 10))
	m.fill(20)
	m.drain(job.Complete)

	list := func(filter job.Filter, statuses ...job.Status) func() {
		return func() { must(m.Jobs(m.ctx, acme, filter, statuses, Paging{Limit: 10})) }
	}
	byTask := job.Filter{Task: &rare}
	reads := map[string]func(){
		"all":      list(job.Filter{}, job.Statuses...),
		"by queue": list(job.Filter{Queue: &rare}, job.Statuses...),
		"by task":  list(job.Filter{Task: &rare}, job.Statuses...),
		"by time":  list(job.Filter{CreatedBefore: new(job.Time(time.Now()))}, job.Statuses...),
		"stats":    func() { must(m.Stats(m.ctx, acme)) },
		"queues":   func() { must(m.Queues(m.ctx, acme)) },
		"scrape":   func() { must(m.Snapshot(m.ctx)) },
		"letters":  func() { must(m.DeadLetters(m.ctx, acme, job.LetterFilter{Filter: byTask}, nil, Paging{Limit: 10})) },
		"replayed": func() { must(m.DeadLetters(m.ctx, acme, job.LetterFilter{}, new(true), Paging{Limit: 10})) },
		"cancel":   func() { must(m.CancelMatching(m.ctx, acme, job.Filter{Task: &rare}, job.LiveStatuses, 10)) },
	}
	for _, status := range []job.Status{job.Pending, job.Retrying, job.Completed, job.Failed, job.Cancelled} {
		reads[string(status)] = list(job.Filter{}, status)
	}

	small := m.settledCosts(reads)
	m.fill(many)
	m.drain(job.Complete)
	m.fill(many, retries(0))
	m.drain(job.Fail)
	m.fill(many)
	for name, large := range m.settledCosts(reads) {
		requireFlat(t, small[name], large, name)
	}
}

func TestAQueueWithCountlessTasksStaysListable(t *testing.T) {
	b := newBench(t)
	var drafts []job.Draft
	for i := range 500 {
		drafts = append(drafts, draft(task(fmt.Sprint("task", i)), retries(0)))
	}
	results := must(b.Enqueue(b.ctx, drafts))
	require.Equal(t, 201, b.number(`SELECT count(*) FROM queueflow.kinds`))
	b.drain(job.Fail)
	for _, i := range []int{0, 199, 200, 499} {
		filter := job.Filter{Task: &drafts[i].Task}
		jobs := must(b.Jobs(b.ctx, acme, filter, job.Statuses, Paging{Limit: 10})).Items
		letters := must(b.DeadLetters(b.ctx, acme, job.LetterFilter{Filter: filter}, nil, Paging{Limit: 10})).Items
		require.Equal(t, []any{1, 1, results[i].ID, results[i].ID}, []any{len(jobs), len(letters), jobs[0].ID, letters[0].JobID})
	}
}
