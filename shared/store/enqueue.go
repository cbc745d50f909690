package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// Enqueued says what became of a draft.
type Enqueued struct {
	ID        job.ID
	Duplicate bool // ID is that of an earlier job, and nothing was created
}

// Enqueue stores all of the drafts or none, and answers for each in order. Small concurrent calls
// share a commit.
func (s *Store) Enqueue(ctx context.Context, drafts []job.Draft) ([]Enqueued, error) {
	if len(drafts) == 0 {
		return nil, nil
	}
	bytes := 0
	for i := range drafts {
		bytes += len(drafts[i].Payload) + len(drafts[i].Metadata)
	}
	in := &insertion{drafts: drafts}
	err := s.enqueues.do(ctx, in, len(drafts), bytes)
	return in.results, err
}

// EnqueueOnce is Enqueue for one tenant's batch under an idempotency key. A repeat stores nothing,
// and answers as the first call did.
func (s *Store) EnqueueOnce(ctx context.Context, key string, drafts []job.Draft) (results []Enqueued, replayed bool, err error) {
	in := &insertion{drafts: drafts, batchKey: key}
	err = s.insert(ctx, patient, []*insertion{in})
	return in.results, in.replayed, err
}

// insertion is one caller's drafts, and the answer for them.
type insertion struct {
	drafts []job.Draft
	// These two are only for an insertion that runs alone.
	idempotencyScope string // the namespace of the drafts' idempotency keys, if not that of jobs
	batchKey         string

	results  []Enqueued
	replayed bool
}

// insert commits insertions, and hands their jobs to a waiting claim if it can.
func (s *Store) insert(ctx context.Context, lockWait time.Duration, insertions []*insertion) (err error) {
	rows := newDraftRows(insertions...)
	if lockWait == impatient { // a waiter must not be kept waiting for someone else's lock
		if rows.offer = s.offer(rows); rows.offer != nil {
			defer func() { s.settleOffer(rows, err) }()
		}
	}
	if err := s.runWaiting(ctx, lockWait, rows.queueInsert); err != nil {
		return err
	}
	s.inserted(rows)
	return nil
}

// inserted does what follows the commit of new jobs.
func (s *Store) inserted(rows *draftRows) {
	s.activity.JobsCreated.Add(float64(rows.created))
	backdated := func(runAt pgtype.Timestamptz) bool {
		return runAt.Valid && rows.createdAt.Time.Sub(runAt.Time) > floorLag
	}
	if slices.ContainsFunc(rows.runAts, backdated) {
		s.cursors.lift(rows.queues...)
	}
	if rows.created > 0 && !rows.handedOver {
		s.wake(append(rows.wake, rows.queues...)...)
	}
}

type kindName struct{ tenant, queue, task string }

// draftRows holds the arguments of insert_jobs, and then its results.
type draftRows struct {
	insertions                              []*insertion
	offer                                   *offer
	kinds                                   map[kindName]int32
	tenants, queues, tasks                  []string
	ids                                     []job.ID
	slots                                   []int32
	payloads                                []string
	priorities                              sparse[int32]
	runAts                                  sparse[pgtype.Timestamptz]
	configs, metadatas, extras, steps, keys sparse[pgtype.Text]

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
		slots: make([]int32, 0, count), payloads: make([]string, 0, count),
	}
	for _, in := range insertions {
		for i := range in.drafts {
			r.add(&in.drafts[i])
		}
	}
	return r
}

func (r *draftRows) add(d *job.Draft) {
	kind := kindName{d.Tenant, d.Queue, d.Task}
	slot, known := r.kinds[kind]
	if !known {
		r.tenants, r.queues, r.tasks = append(r.tenants, d.Tenant), append(r.queues, d.Queue), append(r.tasks, d.Task)
		slot = int32(len(r.tasks))
		r.kinds[kind] = slot
	}
	i := len(r.slots)
	r.slots = append(r.slots, slot)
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
		$11::text[]::jsonb[], $12::text[]::jsonb[], $13, $14, $15, $16, $17, $18)`,
		r.tenants, r.queues, r.tasks, r.slots, uuidsOf(r.ids), r.payloads, r.priorities.array(), r.runAts.array(),
		r.configs.array(), r.metadatas.array(), r.extras.array(), r.steps.array(), r.keys.array(),
		cmp.Or(first.idempotencyScope, "job"), textOf(first.batchKey), secret, term, claimID,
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

// queueJobs creates jobs as part of a larger transaction.
func (s *Store) queueJobs(t *tx, in *insertion) *draftRows {
	rows := newDraftRows(in)
	rows.queueInsert(t.Batch)
	t.afterCommit(func() { s.inserted(rows) })
	return rows
}
