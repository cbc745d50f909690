package store

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/job"
)

// searchModel checks each search against a plain reading of all the tenant's jobs and letters.
type searchModel struct {
	*bench
	tenant, queue string
	drafts        map[job.ID]job.Draft
}

var (
	someNames  = rapid.SampledFrom([]string{"a", "b"})
	someErrors = rapid.SampledFrom([]string{"Timeout", "timeout again", "refused", ""})
)

func allows(wanted *string, value string) bool { return wanted == nil || *wanted == value }

func (m *searchModel) fits(f job.Filter, id job.ID) bool {
	d := m.drafts[id]
	return allows(f.Task, d.Task) && (f.Key == nil || d.Extras.Key != nil && *d.Extras.Key == *f.Key) &&
		(f.Tag == nil || slices.Contains(d.Extras.Tags, *f.Tag))
}

func sometimes(t *rapid.T, values *rapid.Generator[string], label string) *string {
	if rapid.IntRange(0, 2).Draw(t, "has "+label) < 2 {
		return nil
	}
	return new(values.Draw(t, label))
}

func someFilter(t *rapid.T) job.LetterFilter {
	return job.LetterFilter{
		Filter: job.Filter{Task: sometimes(t, someNames, "task"), Key: sometimes(t, someNames, "key"), Tag: sometimes(t, someNames, "tag")},
		Cause: job.Cause{
			Reason:      sometimes(t, rapid.SampledFrom([]string{"max_attempts_exceeded", "non_retryable"}), "reason"),
			ErrorEquals: sometimes(t, someErrors, "error"), ErrorContains: sometimes(t, rapid.SampledFrom([]string{"time", "e"}), "text"),
		},
	}
}

func (m *searchModel) work(t *rapid.T) {
	for range 4 {
		d := draft(of(m.tenant), on(m.queue), task(someNames.Draw(t, "task")), retries(0))
		d.Extras.Key, d.Extras.Tags = rapid.Ptr(someNames, true).Draw(t, "key"), rapid.SliceOfDistinct(someNames, rapid.ID).Draw(t, "tags")
		m.drafts[must(m.Enqueue(m.ctx, []job.Draft{d}))[0].ID] = d
	}
	_, leases, err := m.Exchange(m.ctx, nil, Claim{Queue: m.queue, MaxJobs: 3, LeaseSecs: 600})
	m.ok(err)
	reports := reportsOf(job.Fail, leases...)
	for _, r := range reports {
		r.Action = rapid.SampledFrom([]job.Action{job.Fail, job.Fail, job.Complete, job.Heartbeat}).Draw(t, "action")
		r.Error, r.Retryable = new(someErrors.Draw(t, "error")), new(rapid.Bool().Draw(t, "retryable"))
	}
	must(m.Report(m.ctx, reports))
}

func (m *searchModel) letters(f job.LetterFilter, replayed *bool) []job.DeadLetter {
	all := must(m.DeadLetters(m.ctx, m.tenant, job.LetterFilter{}, nil, Paging{Limit: 1000, Ascending: true})).Items
	return slices.DeleteFunc(all, func(l job.DeadLetter) bool {
		return !m.fits(f.Filter, l.JobID) || !allows(f.Reason, l.Reason) || !allows(f.ErrorEquals, l.Error) ||
			f.ErrorContains != nil && !strings.Contains(strings.ToLower(l.Error), *f.ErrorContains) ||
			replayed != nil && *replayed != (l.ReplayedAt != nil)
	})
}

func (m *searchModel) replay(t *rapid.T) {
	f := someFilter(t)
	want := m.letters(f, new(false))
	replayed := must(m.ReplayMatching(m.ctx, m.tenant, f, 2, 0))
	require.Len(t, replayed, min(2, len(want)))
	for i, r := range replayed {
		require.Equal(t, want[i].ID, r.DeadLetterID)
		m.drafts[r.JobID] = m.drafts[want[i].JobID]
	}
}

func requirePage[T any](t *rapid.T, oldestFirst []T, list func(Paging) (Page[T], error)) {
	paging := Paging{Limit: 3, Ascending: rapid.Bool().Draw(t, "ascending"), WithTotal: true}
	if !paging.Ascending {
		slices.Reverse(oldestFirst)
	}
	page := must(list(paging))
	require.EqualValues(t, len(oldestFirst), *page.Total)
	got := append([]T{}, page.Items...)
	for page.Next != nil {
		paging.After = page.Next
		page = must(list(paging))
		got = append(got, page.Items...)
	}
	require.Equal(t, append([]T{}, oldestFirst...), got)
}

func (m *searchModel) listJobs(t *rapid.T) {
	f, statuses := someFilter(t).Filter, job.Statuses
	if rapid.Bool().Draw(t, "by status") {
		statuses = rapid.SliceOfNDistinct(rapid.SampledFrom(job.Statuses), 1, 4, rapid.ID).Draw(t, "statuses")
	}
	all := must(m.Jobs(m.ctx, m.tenant, job.Filter{}, job.Statuses, Paging{Limit: 1000, Ascending: true})).Items
	want := slices.DeleteFunc(all, func(j job.Job) bool { return !m.fits(f, j.ID) || !slices.Contains(statuses, j.Status) })
	requirePage(t, want, func(p Paging) (Page[job.Job], error) { return m.Jobs(m.ctx, m.tenant, f, statuses, p) })
}

func (m *searchModel) listLetters(t *rapid.T) {
	f, replayed := someFilter(t), rapid.Ptr(rapid.Bool(), true).Draw(t, "replayed")
	requirePage(t, m.letters(f, replayed), func(p Paging) (Page[job.DeadLetter], error) { return m.DeadLetters(m.ctx, m.tenant, f, replayed, p) })

	q := lettersOf(m.tenant, f, replayed) // as when there are too many causes
	require.Len(t, must(query(m.ctx, m.Store, pgx.RowToMap, q.sql(""), q.args(q.span(), nil))), len(m.letters(f, replayed)))
}

func (m *searchModel) group(t *rapid.T) {
	f, replayed := someFilter(t), rapid.Bool().Draw(t, "replayed")
	var want []job.LetterGroup
	for _, l := range m.letters(f, &replayed) {
		i := slices.IndexFunc(want, func(g job.LetterGroup) bool { return g.Task == l.Task && g.Error == l.Error })
		if i < 0 {
			i, want = len(want), append(want, job.LetterGroup{Task: l.Task, Error: l.Error, OldestAt: l.CreatedAt})
		}
		want[i].Count, want[i].NewestAt = want[i].Count+1, l.CreatedAt
	}
	for _, f.CreatedAfter = range []*job.Time{nil, new(job.Time)} { // from the counts, and from the letters
		groups, more, err := m.DeadLetterGroups(m.ctx, m.tenant, f, replayed, 100)
		m.ok(err)
		require.False(t, more)
		require.ElementsMatch(t, want, groups)
	}
}

func TestSearchesFollowTheModel(t *testing.T) {
	b := newBench(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		m := &searchModel{&bench{Store: b.Store, t: t, ctx: b.ctx}, fmt.Sprint("tenant", runs), fmt.Sprint("queue", runs), map[job.ID]job.Draft{}}
		if rapid.Bool().Draw(t, "tasks share a kind") {
			m.sql(`INSERT INTO queueflow.kinds (tenant, queue, task) SELECT $1, $2, 'other' || n FROM generate_series(1, 200) n`, m.tenant, m.queue)
		}
		m.work(t)
		m.work(t)
		t.Repeat(map[string]func(*rapid.T){
			"work": m.work, "replay": m.replay, "jobs": m.listJobs, "letters": m.listLetters, "groups": m.group,
			"roll up": func(*rapid.T) { m.ok(m.RollUpCounts(m.ctx)) },
			"cancel":  func(t *rapid.T) { must(m.CancelMatching(m.ctx, m.tenant, someFilter(t).Filter, job.LiveStatuses, 1)) },
			"delete": func(t *rapid.T) {
				status := rapid.SampledFrom([]job.Status{job.Completed, job.Failed, job.Cancelled}).Draw(t, "status")
				must(m.DeleteMatching(m.ctx, m.tenant, someFilter(t).Filter, []job.Status{status}, 1))
			},
		})
	})
}
