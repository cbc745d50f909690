package store

import (
	"cmp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

type kindName struct{ tenant, queue, task string }

// draftRows holds the arguments of insert_jobs, and then its results.
type draftRows struct {
	insertions                              []*insertion
	offer                                   *offer
	kinds                                   map[kindName]int32
	tenants, queues, tasks                  []string
	ids                                     []job.ID
	kindRefs                                []int32
	payloads                                []string
	priorities                              sparse[int32]
	runAts                                  sparse[pgtype.Timestamptz]
	configs, metadatas, extras, steps, keys sparse[pgtype.Text]
	runs                                    runs // if the jobs are plain

	results    []Enqueued
	created    int
	handedOver bool
	wake       []string
	createdAt  pgtype.Timestamptz // of the first job
}

func newDraftRows(insertions ...*insertion) *draftRows {
	count := 0
	for _, in := range insertions {
		count += len(in.drafts)
	}
	r := &draftRows{
		insertions: insertions, kinds: map[kindName]int32{}, ids: job.NewIDs(count),
		kindRefs: make([]int32, 0, count), payloads: make([]string, 0, count),
	}
	plain := true
	for _, in := range insertions {
		for i := range in.drafts {
			r.add(&in.drafts[i])
			plain = plain && isPlain(&in.drafts[i])
		}
	}
	if plain {
		r.divideIntoRuns()
	}
	return r
}

func (r *draftRows) add(d *job.Draft) {
	kind := kindName{d.Tenant, d.Queue, d.Task}
	ref, known := r.kinds[kind]
	if !known {
		r.tenants, r.queues, r.tasks = append(r.tenants, d.Tenant), append(r.queues, d.Queue), append(r.tasks, d.Task)
		ref = int32(len(r.tasks))
		r.kinds[kind] = ref
	}
	i := len(r.kindRefs)
	r.kindRefs = append(r.kindRefs, ref)
	r.payloads = append(r.payloads, string(d.Payload))
	r.priorities.set(i, d.Priority)
	r.runAts.set(i, timeOf(d.RunAt))
	r.metadatas.set(i, objectOf(d.Metadata))
	r.keys.set(i, textOf(d.IdempotencyKey))
	if !d.Extras.IsZero() {
		r.extras.set(i, jsonOf(&d.Extras))
	}
	if d.Step != nil {
		r.steps.set(i, jsonOf(d.Step))
	}
	if d.Settings != (job.Settings{}) {
		r.configs.set(i, jsonOf(&d.Settings))
	}
}

// queueInsert adds the statement that stores the jobs, and fills in the insertions' answers.
func (r *draftRows) queueInsert(b *pgx.Batch) {
	first := r.insertions[0]
	secret, term, claimID := r.offer.terms()
	b.Queue(`SELECT * FROM queueflow.insert_jobs($1, $2, $3, $4, $5, $6, $7, $8, $9, $10,
		$11::text[]::jsonb[], $12::text[]::jsonb[], $13, $14, $15, $16, $17, $18, $19, $20)`,
		r.tenants, r.queues, r.tasks, r.kindRefs, uuidsOf(r.ids), r.payloads, r.priorities.array(), r.runAts.array(),
		r.configs.array(), r.metadatas.array(), r.extras.array(), r.steps.array(), r.keys.array(),
		cmp.Or(first.idempotencyScope, "job"), textOf(first.batchKey), r.runs.ends, r.runs.bytes, secret, term, claimID,
	).QueryRow(r.answer)
}

func (r *draftRows) answer(row pgx.Row) error {
	var holders []pgtype.UUID
	var handedOver pgtype.Bool
	first := r.insertions[0]
	if err := row.Scan(&holders, &first.replayed, &handedOver, &r.createdAt, &r.wake); err != nil {
		return err
	}
	if first.replayed {
		first.results = make([]Enqueued, len(holders))
		for i, holder := range holders {
			first.results[i] = Enqueued{ID: holder.Bytes, Duplicate: true}
		}
		return nil
	}

	r.results, r.created, r.handedOver = make([]Enqueued, len(r.ids)), 0, handedOver.Bool
	for i, id := range r.ids {
		if r.results[i].ID = id; holders != nil && holders[i].Bytes != id {
			r.results[i] = Enqueued{ID: holders[i].Bytes, Duplicate: true}
		} else {
			r.created++
		}
	}
	rest := r.results
	for _, in := range r.insertions {
		in.results, rest = rest[:len(in.drafts)], rest[len(in.drafts):]
	}
	return nil
}
