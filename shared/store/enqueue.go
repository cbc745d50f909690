package store

import (
	"context"
	"slices"
	"time"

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

// queueJobs creates jobs as part of a larger transaction.
func (s *Store) queueJobs(t *tx, in *insertion) *draftRows {
	rows := newDraftRows(in)
	rows.queueInsert(t.Batch)
	t.afterCommit(func() { s.inserted(rows) })
	return rows
}
