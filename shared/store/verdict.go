package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Verdict is the answer to one report.
type Verdict struct {
	Status job.Status // for an accepted heartbeat
	Err    error
}

// standing is what became of a job, and of the delivery that a report speaks of.
type standing struct {
	Status  pgtype.Text // NULL: there is no such job
	Latest  bool        // the delivery holds the job, or is the one that completed or was cancelled
	Outcome pgtype.Text // how the delivery ended otherwise
}

const standingSQL = `
SELECT j.status::text, (j.secret = r.secret) IS TRUE,
       (SELECT outcome FROM queueflow.attempts a WHERE a.job_id = r.id AND a.secret = r.secret LIMIT 1)
FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY AS r (id, secret, n)
LEFT JOIN LATERAL (SELECT status, secret FROM queueflow.job_states WHERE id = r.id LIMIT 1) j ON true
ORDER BY r.n`

// explainRefusals fills in the verdicts. Only reports that changed nothing cost a query.
func (s *Store) explainRefusals(ctx context.Context, st *settlement) error {
	var refused []*entry
	var verdicts []*Verdict
	for i := range st.entries {
		if e := &st.entries[i]; !e.applied {
			refused, verdicts = append(refused, e), append(verdicts, &st.verdicts[i])
		} else if e.Action == job.Heartbeat {
			st.verdicts[i].Status = job.Running
		}
	}
	if len(refused) == 0 {
		return nil
	}
	ids, secrets := idsAndSecrets(refused)
	var standings []standing
	err := s.run(context.WithoutCancel(ctx), func(b *pgx.Batch) {
		b.Queue(standingSQL, ids, secrets).Query(collect(&standings, pgx.RowToStructByPos[standing]))
		b.Queue(`SELECT queueflow.await_standby()`) // a repeat is accepted on the strength of an earlier commit
	})
	for i, standing := range standings {
		*verdicts[i] = standing.judge(refused[i].Report)
	}
	return err
}

// judge accepts a report that changed nothing if it repeats one already made.
func (st standing) judge(r *job.Report) Verdict {
	status := job.Status(st.Status.String)
	switch {
	case !st.Status.Valid:
		return Verdict{Err: fault.Missing("job", job.CleanText(r.JobID, job.MaxNameBytes))}
	case r.Action == job.Heartbeat && st.Latest && status == job.Cancelled:
		return Verdict{Status: status}
	case r.Action == job.Heartbeat && st.Latest && status == job.Running:
		return Verdict{Err: fault.Conflictf(timedOut)}
	case r.Action == job.Complete && st.Latest && status == job.Completed,
		st.Outcome.Valid && st.Outcome.String == outcomeOf[r.Action]:
		return Verdict{}
	case status.Final():
		return Verdict{Err: fault.Conflictf("job is already %s", status)}
	default:
		return Verdict{Err: fault.Conflictf("this lease token does not hold the job, which is %s", status)}
	}
}
