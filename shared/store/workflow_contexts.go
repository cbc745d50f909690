package store

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// A step's job is stored without its _context, which is put into its payload whenever it is read.

// contextRef names the context that some payloads share.
type contextRef struct {
	workflowID job.ID
	seq        int64
}

// contextNeeds holds the payloads that lack their contexts.
type contextNeeds map[contextRef][]*job.Object

func (needs *contextNeeds) add(link *job.StepLink, payload *job.Object) {
	if link == nil || link.ContextBytes == 0 {
		return
	}
	if *needs == nil {
		*needs = contextNeeds{}
	}
	ref := contextRef{link.WorkflowID, link.ContextSeq}
	(*needs)[ref] = append((*needs)[ref], payload)
}

func (needs contextNeeds) queue(b *pgx.Batch) {
	var ids []job.ID
	var seqs []int64
	for ref := range needs {
		ids, seqs = append(ids, ref.workflowID), append(seqs, ref.seq)
	}
	b.Queue(`SELECT n, queueflow.context_at(id, seq) FROM unnest($1::uuid[], $2::bigint[]) WITH ORDINALITY AS c (id, seq, n)`,
		uuidsOf(ids), seqs).Query(func(rows pgx.Rows) error {
		var n int64
		var context []byte
		_, err := pgx.ForEachRow(rows, []any{&n, &context}, func() error {
			member := contextMember(context)
			for _, payload := range needs[contextRef{ids[n-1], seqs[n-1]}] {
				*payload = job.With(*payload, member)
			}
			return nil
		})
		return err
	})
}

func contextMember(stored job.Object) job.Member {
	return job.Member{Name: workflow.ContextKey, Value: job.LastWins(stored)}
}

// addContexts costs a round trip only if one of the jobs has a context.
func (s *Store) addContexts(ctx context.Context, jobs iter.Seq[*job.Job]) error {
	var needs contextNeeds
	for j := range jobs {
		needs.add(j.Step, &j.Payload)
	}
	if needs == nil {
		return nil
	}
	return s.run(context.WithoutCancel(ctx), needs.queue)
}

func eachJob(jobs []job.Job) iter.Seq[*job.Job] {
	return func(yield func(*job.Job) bool) {
		for i := 0; i < len(jobs) && yield(&jobs[i]); i++ {
		}
	}
}

func eachLeased(leases []job.Lease) iter.Seq[*job.Job] {
	return func(yield func(*job.Job) bool) {
		for i := 0; i < len(leases) && yield(&leases[i].Job); i++ {
		}
	}
}
