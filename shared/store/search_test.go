package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// marked gives a job the name as both its key and its tag.
func marked(name string) option {
	return func(d *job.Draft) { d.Extras.Key, d.Extras.Tags = &name, []string{name} }
}

func TestSearchesAndActionsReadNoUnrelatedHistory(t *testing.T) {
	m := newMetered(t)
	m.sql(`VACUUM ANALYZE`)
	rare, common := "rare", "common"
	measure := func(round string) map[string]cost {
		costs := map[string]cost{}
		measured := func(name string, work func()) { costs[name] = m.cost(work) }
		flow := m.create(`{}`, step("a"))
		m.enqueue(keyed(round), marked(rare), retries(0))
		m.drain(job.Fail)
		m.ok(m.CancelWorkflow(m.ctx, acme, flow))
		m.vacuum()

		for name, filter := range map[string]job.Filter{
			"tag": {Tag: &rare}, "key": {Key: &rare}, "workflow": {WorkflowID: &flow}, "idempotency key": {IdempotencyKey: &round},
		} {
			letters := job.LetterFilter{Filter: filter}
			measured("jobs by "+name, func() {
				require.Len(t, must(m.Jobs(m.ctx, acme, filter, job.Statuses, Paging{Limit: 10, WithTotal: true})).Items, 1)
			})
			measured("letters by "+name, func() { must(m.DeadLetters(m.ctx, acme, letters, nil, Paging{Limit: 10})) })
			measured("groups by "+name, func() {
				_, _, err := m.DeadLetterGroups(m.ctx, acme, letters, false, 10)
				m.ok(err)
			})
		}
		// Neither the finished jobs with the same mark, nor the waiting ones without it.
		for name, filter := range map[string]job.Filter{"tag": {Tag: &common}, "key": {Key: &common}} {
			id := m.enqueue(marked(common), after(time.Hour))
			measured("promote", func() { m.ok(m.Promote(m.ctx, acme, id)) })
			measured("cancel by "+name, func() { require.Equal(t, 1, must(m.CancelMatching(m.ctx, acme, filter, job.LiveStatuses, 10))) })
			measured("first page by "+name, func() { must(m.Jobs(m.ctx, acme, filter, job.Statuses, Paging{Limit: 1})) })
			measured("delete", func() { m.ok(m.DeleteJob(m.ctx, acme, id)) })
		}
		measured("delete by tag", func() {
			require.Equal(t, 1, must(m.DeleteMatching(m.ctx, acme, job.Filter{Tag: &rare}, []job.Status{job.Failed}, 10)))
		})
		measured("delete workflow", func() { m.ok(m.DeleteWorkflow(m.ctx, acme, flow)) })
		return costs
	}

	measure("warm")
	small := measure("small")
	m.fill(many, marked(common), retries(0))
	m.drain(job.Fail)
	m.fill(many, marked("other"), after(time.Hour))
	for name, large := range measure("large") {
		requireFlat(t, small[name], large, name)
	}
}

func TestGroupsWithinATimeLookOnlyAtTheNewestLetters(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"old", "new"} {
		b.fill(3, task(name), retries(0))
		b.drain(job.Fail)
	}
	for bound, want := range map[int][]any{4: {3, 1, true}, 6: {3, 3, false}} {
		groups, more, err := b.groupLetters(b.ctx, lettersOf(acme, job.LetterFilter{Filter: job.Filter{CreatedAfter: new(job.Time(time.Unix(0, 0)))}}, new(false)), 10, bound)
		b.ok(err)
		require.Equal(t, "new", groups[0].Task)
		require.Equal(t, want, []any{groups[0].Count, groups[1].Count, more})
	}
}

func TestDeletingLeavesNoRows(t *testing.T) {
	b := newBench(t)
	b.enqueue(marked("m"), keyed("once"), retries(1), func(d *job.Draft) { d.Extras.Dedupe = &job.Dedupe{Key: "k", Mode: "unique"} })
	flow := b.create(`{"user":1}`, step("a"), workflow.CreateStep{Name: "gate", Signal: new("go")})
	b.ok(b.Signal(b.ctx, acme, flow, "go", job.Object(`{}`)))
	b.drain(job.Fail)
	b.ok(b.CancelWorkflow(b.ctx, acme, flow))

	b.ok(b.DeleteWorkflow(b.ctx, acme, flow))
	require.Equal(t, 1, must(b.DeleteMatching(b.ctx, acme, job.Filter{Key: new("m")}, []job.Status{job.Failed}, 10)))
	b.ok(b.RollUpCounts(b.ctx))
	for _, table := range []string{
		"jobs", "outcomes", "attempts", "dead_letters", "job_tags", "ended_marks", "letter_index", "letter_counts", "letter_deltas",
		"idempotency_keys", "dedupe_keys",
		"workflows", "steps", "signals", "context_parts",
	} {
		require.Zero(t, b.number(`SELECT count(*) FROM queueflow.`+table), table)
	}
}
