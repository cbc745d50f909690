package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// Report applies cleaned reports, and answers for each in order. Small concurrent calls share a commit.
func (s *Store) Report(ctx context.Context, reports []*job.Report) ([]Verdict, error) {
	if len(reports) == 0 {
		return nil, nil
	}
	ctx, st := urgent(ctx), newSettlement(reports)
	if err := s.reports.do(ctx, st, len(reports), st.bytes()); err != nil {
		return nil, err
	}
	return st.verdicts, s.explainRefusals(ctx, st)
}

// settlement is one caller's reports, and the answer for them.
type settlement struct {
	entries  []entry
	verdicts []Verdict
}

type entry struct {
	*job.Report
	id, secret job.ID
	applied    bool
}

func newSettlement(reports []*job.Report) *settlement {
	st := &settlement{entries: make([]entry, len(reports)), verdicts: make([]Verdict, len(reports))}
	for i, r := range reports {
		id := job.ParseID(r.JobID)
		st.entries[i] = entry{Report: r, id: id, secret: id.Mix(job.ParseID(r.LeaseToken))}
	}
	return st
}

// bytes is about how much the reports carry.
func (st *settlement) bytes() (n int) {
	for _, e := range st.entries {
		n += len(e.Result) + len(e.Progress.Value) + (len(e.Logs)+len(e.FollowUps))<<10
	}
	return n
}

func (s *Store) settle(ctx context.Context, lockWait time.Duration, settlements []*settlement) error {
	return s.transactWaiting(ctx, lockWait, func(t *tx) error { return s.applyReports(t, settlements...) })
}

// queueReports adds one statement for each sort of report that there is.
func queueReports(b *pgx.Batch, settlements ...*settlement) *moves {
	var all []*entry
	for _, st := range settlements {
		for i := range st.entries {
			st.entries[i].applied = false
			all = append(all, &st.entries[i])
		}
	}
	slices.SortStableFunc(all, func(a, b *entry) int { return a.id.Compare(b.id) })

	var heartbeats, completions, endings []*entry
	for _, e := range all {
		switch e.Action {
		case job.Heartbeat:
			heartbeats = append(heartbeats, e)
		case job.Complete:
			completions = append(completions, e)
		case job.Fail, job.Release:
			endings = append(endings, e)
		}
	}
	// Each statement locks in id order, but together they would not.
	mixed := max(len(heartbeats), len(completions), len(endings)) < len(all)
	bundled := bundleReportsOf(all)
	if isAny(bundled.others) || mixed && len(bundled.ids) > 0 {
		bundled.queueSingleOut(b)
	}
	if mixed {
		ids, _ := idsAndSecrets(all)
		b.Queue(`SELECT count(*) FROM (SELECT FROM queueflow.leases WHERE id = ANY ($1) ORDER BY id FOR UPDATE) l`, ids)
	}
	m := new(moves)
	queueHeartbeats(b, heartbeats)
	for _, e := range heartbeats {
		queueProgress(b, e)
	}
	queueCompletions(b, completions, bundled, m)
	queueEndings(b, endings, m)
	return m
}

func idsAndSecrets(entries []*entry) (ids, secrets []pgtype.UUID) {
	ids, secrets = make([]pgtype.UUID, len(entries)), make([]pgtype.UUID, len(entries))
	for i, e := range entries {
		ids[i], secrets[i] = uuidOf(e.id), uuidOf(e.secret)
	}
	return ids, secrets
}

func queueHeartbeats(b *pgx.Batch, entries []*entry) {
	if len(entries) == 0 {
		return
	}
	ids, secrets := idsAndSecrets(entries)
	secs := make([]int32, len(entries))
	for i, e := range entries {
		secs[i] = int32(*e.ExtendSecs)
	}
	b.Queue(`SELECT * FROM queueflow.extend_leases($1, $2, $3)`, ids, secrets, secs).Query(func(rows pgx.Rows) error {
		var n int64
		extended := make(map[job.ID]job.ID, len(entries))
		_, err := pgx.ForEachRow(rows, []any{&n}, func() error {
			extended[entries[n-1].id] = entries[n-1].secret
			return nil
		})
		// A lease is updated once however many of the heartbeats name it.
		for _, e := range entries {
			secret, found := extended[e.id]
			e.applied = found && secret == e.secret
		}
		return err
	})
}

// A job that was leased in a bundle may have left it since.
const completeBundlesSQL = `
SELECT singles.*, bundles.positions, bundles.completed, bundles.ran_secs FROM queueflow.complete_bundles($4, $5, $6, $7) bundles
LEFT JOIN LATERAL (SELECT * FROM queueflow.complete_jobs($1, $2, $3) WHERE bundles.jobs < cardinality($1) OFFSET 0) singles ON true`

func queueCompletions(b *pgx.Batch, entries []*entry, bundled *bundleReports, m *moves) {
	if len(entries) == 0 {
		return
	}
	ids, secrets := idsAndSecrets(entries)
	var results sparse[pgtype.Text]
	for i, e := range entries {
		results.set(i, objectOf(e.Result))
	}
	var positions, bundles []int32
	var ranSecs, bundlesRanSecs []float64
	var members []int64
	var wake []string
	sql, args, columns := `SELECT * FROM queueflow.complete_jobs($1, $2, $3)`, []any{ids, secrets, results.array()}, []any{&positions, &ranSecs, &wake}
	if isAny(bundled.done) {
		sql, args = completeBundlesSQL, append(args, bundled.ids, bundled.secrets, bundled.done, bundled.results())
		columns = append(columns, &bundles, &members, &bundlesRanSecs)
	}
	b.Queue(sql, args...).QueryRow(func(row pgx.Row) error {
		err := row.Scan(columns...)
		m.completed += len(positions)
		m.add(entries, positions, ranSecs, wake)
		bundled.completed(bundles, members, bundlesRanSecs, m)
		return err
	})
}

func queueEndings(b *pgx.Batch, entries []*entry, m *moves) {
	if len(entries) == 0 {
		return
	}
	ids, secrets := idsAndSecrets(entries)
	outcomes, delays := make([]string, len(entries)), make([]*float64, len(entries))
	var messages, reasons sparse[pgtype.Text]
	for i, e := range entries {
		outcomes[i], delays[i] = outcomeOf[e.Action], e.DelaySecs
		if e.Action == job.Fail {
			delays[i] = e.RetryAfterSecs
			messages.set(i, pgtype.Text{String: *e.Error, Valid: true})
			reasons.set(i, textOf(e.Reason))
		}
	}
	b.Queue(`SELECT * FROM queueflow.end_attempts($1, $2, $3, $4, $5, $6)`,
		ids, secrets, outcomes, messages.array(), reasons.array(), delays).QueryRow(func(row pgx.Row) error {
		var positions []int32
		var ranSecs []float64
		var wake []string
		err := row.Scan(&positions, &ranSecs, &m.dead, &m.retried, &m.handedBack, &wake)
		m.add(entries, positions, ranSecs, wake)
		return err
	})
}

// outcomeOf says how the table `attempts` records an action.
var outcomeOf = map[job.Action]string{job.Fail: "failed", job.Release: "released"}

// queueProgress records the progress and logs of a heartbeat, if it has any.
func queueProgress(b *pgx.Batch, e *entry) {
	var progress string
	if !e.Progress.IsZero() {
		progress = string(e.Progress.Value)
	}
	if progress != "" || len(e.Logs) > 0 {
		b.Queue(`SELECT queueflow.record_run($1, $2, $3, $4, $5)`, uuidOf(e.id), uuidOf(e.secret), textOf(progress), []string(e.Logs), job.MaxLogLines)
	}
}
