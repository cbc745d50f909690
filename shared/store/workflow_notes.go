package store

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

const (
	// notesWaitlist is where daemons wait for notes. No queue's name has a space.
	notesWaitlist = "workflow notes"

	noteBatch      = 1000
	noteBatchBytes = 8 << 20
)

// takeNotesSQL deletes the notes that `chosen` selects, as far as they fit a batch, and returns
// them with what became of their subjects. A job's size stands in for the weight of its workflow.
// Most jobs have completed, and their outcomes are found in one probe.
func takeNotesSQL(chosen string) string {
	return `
	WITH chosen AS MATERIALIZED (` + chosen + `), taken AS MATERIALIZED (
		SELECT * FROM (
			SELECT n.*, coalesce(j.status, c.status) AS status, coalesce(j.error, c.error, n.reason) AS error, j.result, c.context_seq,
			       sum(coalesce(n.job_size + coalesce(octet_length(j.result), 0), c.context_bytes, 0))
			           OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
			FROM chosen n
			LEFT JOIN LATERAL (
				SELECT status::text, error, coalesce(result, '{}') AS result FROM queueflow.outcomes
				WHERE (kind, status, created_at, id) = (n.job_kind, 'completed', n.job_created_at, n.subject)
				UNION ALL
				SELECT * FROM queueflow.job_ending(n.subject) WHERE n.kind = 'job' LIMIT 1) j ON true
			LEFT JOIN LATERAL (SELECT * FROM queueflow.workflows WHERE n.kind = 'child' AND id = n.subject LIMIT 1) c ON true) weighed
		WHERE coalesce(bytes_before, 0) < $1
	), deleted AS (
		DELETE FROM queueflow.notes WHERE ctid = ANY (ARRAY(SELECT address FROM taken))
	)
	SELECT workflow_id, kind, step, run, item, subject, coalesce(status, ''), coalesce(error, ''), coalesce(octet_length(result), 0),
	       CASE WHEN kind = 'child' AND status = 'completed' THEN queueflow.context_at(subject, context_seq) WHEN item IS NULL THEN result END
	FROM taken`
}

// Notes of a family that someone else holds are left for later. Those of a deleted one are dropped.
var takeDueNotesSQL = takeNotesSQL(`
	WITH due AS MATERIALIZED (
		SELECT ctid AS address, * FROM queueflow.notes WHERE due <= now() ORDER BY due LIMIT $2 FOR UPDATE SKIP LOCKED
	), busy AS MATERIALIZED (
		SELECT root_id FROM (SELECT DISTINCT root_id FROM due) d
		WHERE coalesce((SELECT false FROM queueflow.workflows WHERE id = d.root_id FOR NO KEY UPDATE SKIP LOCKED),
		               (SELECT true FROM queueflow.workflows WHERE id = d.root_id))
	)
	SELECT * FROM due WHERE root_id <> ALL (ARRAY(SELECT root_id FROM busy))`)

// Whoever holds the family's lock may take its notes: a daemon that has locked one will let it go.
var takeOwnNotesSQL = takeNotesSQL(`
	SELECT ctid AS address, * FROM queueflow.notes WHERE due <= (SELECT clock_timestamp()) AND workflow_id = $2 ORDER BY due FOR UPDATE`)

// notesInto reads taken notes as the events of their workflows.
func notesInto(flows *[]*flow) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		*flows = nil
		byID := map[job.ID]*flow{}
		var id, subject pgtype.UUID
		var status string
		var e workflow.Event
		_, err := pgx.ForEachRow(rows, []any{
			&id, (*string)(&e.Kind), &e.Step, &e.Run, &e.Item, &subject, &status, &e.Error, &e.ResultBytes, (*[]byte)(&e.Result),
		}, func() error {
			if byID[id.Bytes] == nil {
				byID[id.Bytes] = storedFlow(id.Bytes)
				*flows = append(*flows, byID[id.Bytes])
			}
			if f := byID[id.Bytes]; status != string(workflow.Running) { // a retried child will end again
				f.events = append(f.events, ending(e, subject.Bytes, status))
			}
			return nil
		})
		return err
	}
}

// ending completes an event with the final status of its job or sub-workflow.
func ending(e workflow.Event, subject job.ID, status string) workflow.Event {
	e.Failed = status != string(job.Completed)
	switch {
	case e.Kind == workflow.JobEnded && status == string(job.Cancelled):
		e.Error = workflow.JobCancelled
	case e.Kind == workflow.ChildEnded && !e.Failed:
		e.Result = job.LastWins(e.Result)
	case e.Kind == workflow.ChildEnded && e.Error == "":
		e.Error = fmt.Sprintf("child workflow %s %s", subject, status)
	case e.Kind == workflow.ChildEnded:
		e.Error = fmt.Sprintf("child workflow %s %s: %s", subject, status, e.Error)
	}
	return e
}

// AdvanceWorkflows acts on notes as they come, until ctx ends or the database fails. Any number
// of processes may run it at once.
func (s *Store) AdvanceWorkflows(ctx context.Context) error {
	w := s.waitlists.join(&claiming{Claim: Claim{Queue: notesWaitlist}})
	defer s.waitlists.leave(w)
	for ctx.Err() == nil {
		found, err := s.advanceDue(ctx)
		if err != nil {
			return err
		}
		if !found {
			_, _ = s.waitlists.rest(ctx, w) // only a borrower gives an error, and nobody borrows from this waitlist
		}
	}
	return nil
}

// advanceDue acts on one batch of notes, and reports whether there were any.
func (s *Store) advanceDue(ctx context.Context) (found bool, err error) {
	var flows []*flow
	err = s.transact(ctx, func(t *tx) error {
		t.Queue(takeDueNotesSQL, noteBatchBytes, noteBatch).Query(notesInto(&flows))
		if err := t.flush(); err != nil {
			return err
		}
		return s.advance(t, flows)
	})
	if err == nil || len(flows) == 0 {
		return len(flows) > 0, err
	}

	// One workflow's trouble, or its size, must not hold up the rest of the batch, now or on the next try.
	for _, f := range flows {
		if _, err := s.steer(ctx, nil, f.ID, nil); err != nil {
			if err := s.postpone(ctx, f.ID, err); err != nil {
				return true, err
			}
		}
	}
	return true, nil
}

// postpone puts off a workflow that could not be advanced. A lost connection is seldom the
// workflow's own doing, so that costs it only a moment.
func (s *Store) postpone(ctx context.Context, id job.ID, cause error) error {
	level, secs := slog.LevelError, 30
	if isOutage(cause) {
		level, secs = slog.LevelWarn, 1
	}
	slog.Log(ctx, level, "cannot advance a workflow; trying again later", "workflow_id", id, "error", fault.Cause(cause))
	return s.exec(ctx, `UPDATE queueflow.notes SET due = now() + make_interval(secs => $2) WHERE due <= now() AND workflow_id = $1`, uuidOf(id), secs)
}
