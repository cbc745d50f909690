package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
)

// endAll reports on every job that can be claimed, as adjust says for the nth of them.
func (b *bench) endAll(adjust func(n int, r *job.Report)) {
	n := 0
	for leases := b.claim(1000); len(leases) > 0; leases = b.claim(1000) {
		reports := reportsOf(job.Fail, leases...)
		for _, r := range reports {
			adjust(n, r)
			n++
		}
		for _, v := range must(b.Report(b.ctx, reports)) {
			b.ok(v.Err)
		}
	}
}

// requireFlatReads measures the reads after a little history, and again after a lot.
func (m metered) requireFlatReads(t *testing.T, reads map[string]func(), addHistory func(n int)) {
	t.Helper()
	m.sql(`VACUUM ANALYZE`)
	addHistory(30)
	small := m.settledCosts(reads)
	addHistory(many / 10)
	for name, large := range m.settledCosts(reads) {
		requireFlat(t, small[name], large, name)
	}
}

func TestSearchesByTwoCommonThingsThatSeldomMeetDoNotGrow(t *testing.T) {
	m := newMetered(t)
	none := func(filter job.Filter, statuses ...job.Status) func() {
		return func() { require.Empty(t, must(m.Jobs(m.ctx, acme, filter, statuses, Paging{Limit: 10})).Items) }
	}
	reads := map[string]func(){
		"key and tag":           none(job.Filter{Key: new("good"), Tag: new("bad")}, job.Statuses...),
		"key, tag and status":   none(job.Filter{Key: new("bad"), Tag: new("good")}, job.Completed, job.Failed),
		"key that never fails":  none(job.Filter{Key: new("good")}, job.Failed, job.Cancelled),
		"tag that never fails":  none(job.Filter{Tag: new("good")}, job.Failed, job.Cancelled),
		"tag that always fails": none(job.Filter{Tag: new("bad")}, job.Completed),
		"tag always cancelled":  none(job.Filter{Tag: new("unwanted")}, job.Completed, job.Failed),
		"keeping the marks": func() {
			id := m.enqueue(marked("new"), retries(0))
			m.drain(job.Fail)
			m.ok(m.DeleteJob(m.ctx, acme, id))
			m.ok(m.RollUpCounts(m.ctx))
		},
	}
	m.requireFlatReads(t, reads, func(n int) {
		must(m.Enqueue(m.ctx, slices.Repeat([]job.Draft{draft(marked("good")), draft(marked("bad"), retries(0)), draft(marked("unwanted"))}, n)))
		require.Equal(t, n, must(m.CancelMatching(m.ctx, acme, job.Filter{Key: new("unwanted")}, job.LiveStatuses, n)))
		m.endAll(func(n int, r *job.Report) {
			if n%2 == 0 {
				r.Action = job.Complete
			}
		})
	})
}

func TestSearchesOfDeadLettersDoNotGrow(t *testing.T) {
	m := newMetered(t)
	common := new("common")
	reads := map[string]func(){}
	for name, filter := range map[string]job.LetterFilter{
		"nothing":             {},
		"key":                 {Filter: job.Filter{Key: common}},
		"tag":                 {Filter: job.Filter{Tag: common}},
		"key and tag":         {Filter: job.Filter{Key: common, Tag: new("other")}},
		"rare reason":         {Cause: job.Cause{Reason: new("handler_not_found")}},
		"rare error":          {Cause: job.Cause{ErrorEquals: new("absent")}},
		"common error":        {Cause: job.Cause{ErrorEquals: new("status 1")}},
		"rare text":           {Cause: job.Cause{ErrorContains: new("absent")}},
		"common text":         {Cause: job.Cause{ErrorContains: new("STATUS")}},
		"tag and rare text":   {Filter: job.Filter{Tag: common}, Cause: job.Cause{ErrorContains: new("absent")}},
		"key and rare reason": {Filter: job.Filter{Key: common}, Cause: job.Cause{Reason: new("non_retryable")}},
	} {
		reads["list by "+name] = func() { must(m.DeadLetters(m.ctx, acme, filter, nil, Paging{Limit: 5})) }
		reads["replayed by "+name] = func() { must(m.DeadLetters(m.ctx, acme, filter, new(true), Paging{Limit: 1})) }
		reads["replay by "+name] = func() { must(m.ReplayMatching(m.ctx, acme, filter, 1, 0)) }
		reads["triage by "+name] = func() { must(m.Triage(m.ctx, acme, filter)) }
		reads["groups by "+name] = func() {
			_, more, err := m.DeadLetterGroups(m.ctx, acme, filter, false, 10)
			m.ok(err)
			require.False(t, more)
		}
	}
	m.requireFlatReads(t, reads, func(n int) {
		m.fill(2*n, marked("common"), retries(0))
		m.fill(n, marked("other"), retries(0))
		m.endAll(func(n int, r *job.Report) { r.Error = new(fmt.Sprint("status ", n%3)) })
		// So that no read finds its first replayed letter only in the second round.
		for _, key := range []string{"common", "other"} {
			must(m.ReplayMatching(m.ctx, acme, job.LetterFilter{Filter: job.Filter{Key: &key}}, 6, 0))
		}
	})
}

func TestErrorsThatAreAllDistinctAreNotGoneThrough(t *testing.T) {
	m := newMetered(t)
	list := func(cause job.Cause, want int) cost {
		return m.cost(func() {
			require.Len(t, must(m.DeadLetters(m.ctx, acme, job.LetterFilter{Cause: cause}, nil, Paging{Limit: 10})).Items, want)
		})
	}
	m.fill(maxCauses+1, retries(0))
	m.endAll(func(n int, r *job.Report) { r.Error = new(fmt.Sprint("no user ", n, ".")) })
	m.ok(m.RollUpCounts(m.ctx))
	m.vacuum()

	require.Less(t, list(job.Cause{ErrorEquals: new("no user 7.")}, 1).pages, int64(100))
	require.Less(t, list(job.Cause{ErrorContains: new("no user")}, 10).pages, int64(2*maxCauses), "only their counts are read")
	list(job.Cause{ErrorContains: new("user 7.")}, 1)
	groups, more, err := m.groupLetters(m.ctx, lettersOf(acme, job.LetterFilter{}, new(false)), 100, 20)
	m.ok(err)
	require.Equal(t, []any{20, true}, []any{len(groups), more})
}

func TestFailingWaitsForNoOtherFailureNorForTheJanitor(t *testing.T) {
	b := newBench(t)
	fail := func() {
		b.enqueue(marked("m"), retries(0))
		require.Equal(t, 1, b.drain(job.Fail))
	}
	fail()
	b.ok(b.RollUpCounts(b.ctx))
	fail()
	other := b.begin(t, pgx.TxOptions{})
	must(other.Exec(b.ctx, `SELECT FROM queueflow.letter_counts FOR UPDATE; SELECT FROM queueflow.letter_deltas FOR UPDATE`))
	fail()
	b.ok(other.Rollback(b.ctx))
	require.EqualValues(t, 3, must(b.Triage(b.ctx, acme, job.LetterFilter{}))[0].Letters)
}
