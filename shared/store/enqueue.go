package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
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
	drafts   []job.Draft
	batchKey string // only in an insertion that runs alone
	results  []Enqueued
	replayed bool
}

// insert commits insertions. If a worker in this process is waiting for one of the jobs, its claim
// rides in the same transaction, which saves it a round trip and a commit.
func (s *Store) insert(ctx context.Context, lockWait time.Duration, insertions []*insertion) error {
	var rider *waiter
	if first := &insertions[0].drafts[0]; lockWait == impatient && first.RunAt == nil {
		rider = s.lines.borrow(first.Queue)
	}
	var rows *jobRows
	err := s.runWaiting(ctx, lockWait, func(b *pgx.Batch) {
		rows = queueInsert(b, insertions...)
		if rider != nil {
			s.queueClaim(b, rider.claiming)
		}
	})
	taken := 0
	if rider != nil {
		taken = rider.giveBack(err)
	}
	if err != nil {
		return err
	}
	// A rider that had room to spare has left nothing to wake others for.
	allTaken := taken > 0 && taken < rider.claiming.MaxJobs && taken >= len(rows.ids) && len(rows.kinds) == 1
	s.inserted(rows, !allTaken)
	return nil
}

// inserted does what follows the commit of new jobs.
func (s *Store) inserted(rows *jobRows, wake bool) {
	s.activity.JobsCreated.Add(float64(rows.created))
	if wake && rows.created > 0 {
		s.wake(rows.queues...)
	}
}

type kindName struct{ tenant, queue, task string }

// jobRows holds the arguments of insert_jobs.
type jobRows struct {
	kinds                    map[kindName]int32
	tenants, queues, tasks   []string
	ids                      []job.ID
	slots                    []int32
	payloads                 []string
	priorities               sparse[int32]
	runAts                   sparse[pgtype.Timestamptz]
	configs, metadatas, keys sparse[pgtype.Text]

	created int
}

// queueInsert adds the statement that stores the insertions' jobs, and fills in their answers.
func queueInsert(b *pgx.Batch, insertions ...*insertion) *jobRows {
	count := 0
	for _, in := range insertions {
		count += len(in.drafts)
	}
	r := &jobRows{
		kinds: map[kindName]int32{}, ids: job.NewIDs(count),
		slots: make([]int32, 0, count), payloads: make([]string, 0, count),
	}
	for _, in := range insertions {
		for i := range in.drafts {
			r.add(&in.drafts[i])
		}
	}
	b.Queue(`SELECT * FROM queueflow.insert_jobs($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		r.tenants, r.queues, r.tasks, r.slots, uuidsOf(r.ids), r.payloads, r.priorities.array(), r.runAts.array(),
		r.configs.array(), r.metadatas.array(), r.keys.array(), textOf(insertions[0].batchKey),
	).QueryRow(func(row pgx.Row) error { return r.answer(row, insertions) })
	return r
}

func (r *jobRows) add(d *job.Draft) {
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
	if d.Settings != (job.Settings{}) {
		config, _ := json.Marshal(d.Settings) // checked numbers and strings always encode
		r.configs.set(i, objectOf(config))
	}
}

func (r *jobRows) answer(row pgx.Row, insertions []*insertion) error {
	var holders []pgtype.UUID
	var replayed bool
	if err := row.Scan(&holders, &replayed); err != nil {
		return err
	}
	results := make([]Enqueued, len(r.ids))
	if replayed {
		results = make([]Enqueued, len(holders))
	}
	for i := range results {
		if holders != nil && (replayed || holders[i].Bytes != r.ids[i]) {
			results[i] = Enqueued{ID: holders[i].Bytes, Duplicate: true}
		} else {
			results[i].ID = r.ids[i]
			r.created++
		}
	}
	if replayed {
		insertions[0].results, insertions[0].replayed = results, true
		return nil
	}
	for _, in := range insertions {
		in.results, results = results[:len(in.drafts)], results[len(in.drafts):]
	}
	return nil
}
