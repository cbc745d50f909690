package store

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// applyReports queues reports and what follows their commit. It needs a round trip of its own only
// if a completion brings follow-up jobs, which are created only if that completion counts.
func (s *Store) applyReports(t *tx, settlements ...*settlement) error {
	m := queueReports(t.Batch, settlements...)
	t.afterCommit(func() { s.moved(m) })

	var parents []*entry
	for _, st := range settlements {
		for i := range st.entries {
			if e := &st.entries[i]; len(e.FollowUps) > 0 {
				parents = append(parents, e)
			}
		}
	}
	if len(parents) == 0 {
		return nil
	}
	ids, _ := idsAndSecrets(parents)
	var tenants []pgtype.Text
	t.Queue(`SELECT (SELECT tenant FROM queueflow.jobs WHERE id = parent) FROM unnest($1::uuid[]) parent`, ids).
		Query(collect(&tenants, pgx.RowTo[pgtype.Text]))
	if err := t.flush(); err != nil {
		return err
	}

	var drafts []job.Draft
	for i, e := range parents {
		for _, draft := range e.FollowUps {
			if draft.Tenant = tenants[i].String; e.applied {
				drafts = append(drafts, draft)
			}
		}
	}
	if len(drafts) > 0 {
		s.queueJobs(t, &insertion{drafts: drafts})
	}
	return nil
}
