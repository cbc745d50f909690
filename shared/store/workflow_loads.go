package store

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

// firstSteps are loaded unasked, which for most workflows is all of them in one round trip.
const firstSteps = 16

// flowLoads gathers what many workflows need into one round trip.
type flowLoads struct {
	headers, contexts []*flow
	ranges            []stepRange
	gathers           []stepRange
}

// stepRange is a workflow's steps from first to last.
type stepRange struct {
	*flow
	first, last int32
	withPlans   bool // and not just the small ones
}

func (l *flowLoads) addFirst(f *flow) {
	f.Nodes, f.stepAddresses, f.Gathered = map[int32]*workflow.Node{}, map[int32]pgtype.TID{}, map[int32]job.Object{}
	l.headers = append(l.headers, f)
	l.ranges = append(l.ranges, stepRange{f, 0, firstSteps - 1, false})
	var noted []int32
	for _, e := range f.events {
		if e.Step >= firstSteps {
			noted = append(noted, e.Step)
		}
	}
	l.addSteps(f, noted, false)
}

// add returns about how many bytes the needs will load.
func (l *flowLoads) add(f *flow, needs workflow.Needs) (bytes int) {
	f.loads++
	all := needs.AllNodes || needs.AllPlans || f.loads >= maxPiecemealLoads && len(needs.Nodes)+len(needs.Plans) > 0
	if all {
		l.ranges = append(l.ranges, stepRange{f, 0, f.StepCount - 1, needs.AllPlans || f.loads >= maxPiecemealLoads})
	} else {
		l.addSteps(f, needs.Nodes, false)
	}
	l.addSteps(f, needs.Plans, true)
	if all || len(needs.Plans) > 0 { // any one plan may be most of its workflow
		bytes, f.unweighed = f.unweighed, 0
	}
	for _, number := range needs.Gathered {
		l.gathers = append(l.gathers, stepRange{flow: f, first: number})
	}
	if needs.Context {
		l.contexts = append(l.contexts, f)
		bytes += int(f.ContextBytes)
	}
	return bytes + len(needs.Nodes)*stepOverhead + needs.GatheredBytes
}

func (l *flowLoads) addSteps(f *flow, numbers []int32, withPlans bool) {
	seen := make(map[int32]bool, len(numbers))
	for _, number := range numbers {
		if !seen[number] {
			l.ranges = append(l.ranges, stepRange{f, number, number, withPlans})
		}
		seen[number] = true
	}
}

func (l *flowLoads) run(t *tx) error {
	if len(l.ranges)+len(l.contexts)+len(l.gathers) == 0 {
		return nil
	}
	l.queueHeaders(t.Batch)
	l.queueSteps(t.Batch)
	for _, f := range l.contexts {
		t.Queue(`SELECT queueflow.context_at($1, $2)`, uuidOf(f.ID), f.ContextSeq).QueryRow(func(row pgx.Row) error {
			err := row.Scan((*[]byte)(&f.Context))
			f.Context = job.LastWins(f.Context)
			return err
		})
	}
	for _, g := range l.gathers {
		t.Queue(gatherSQL, uuidOf(g.ID), g.first, g.Nodes[g.first].Run).QueryRow(func(row pgx.Row) error {
			var results []byte
			err := row.Scan(&results)
			g.Gathered[g.first] = results
			return err
		})
	}
	return t.flush()
}

const gatherSQL = `
SELECT concat('{"results":[', string_agg((SELECT result FROM queueflow.job_states WHERE id = j.id), ',' ORDER BY item), ']}')
FROM queueflow.jobs_of_step($1, $2, $3) j`

const headersSQL = `
SELECT n, w.* FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, n), LATERAL (
	SELECT ctid, root_id, tenant, default_queue, nullif(extras, '{}')::text, parent_id, coalesce(parent_step, 0), coalesce(parent_run, 0), step_count, timeout_secs,
	       status, retries, open, succeeded, skipped, error, error_step, context_seq, context_bytes, size + signal_bytes
	FROM queueflow.workflows WHERE id = wanted.id OFFSET 0) w`

func (l *flowLoads) queueHeaders(b *pgx.Batch) {
	if len(l.headers) == 0 {
		return
	}
	ids := make([]pgtype.UUID, len(l.headers))
	for i, f := range l.headers {
		ids[i] = uuidOf(f.ID)
	}
	b.Queue(headersSQL, ids).Query(func(rows pgx.Rows) error {
		var n int64
		var rootID, parentID pgtype.UUID
		var address pgtype.TID
		var h flowHeader
		var extras []byte
		var s workflow.Snapshot
		var weight int32
		_, err := pgx.ForEachRow(rows, []any{
			&n, &address, &rootID, &h.Tenant, &h.DefaultQueue, &extras, &parentID, &h.ParentStep, &h.ParentRun, &s.StepCount, &s.TimeoutSecs,
			(*string)(&s.Status), &s.Retries, &s.Open, &s.Succeeded, &s.Skipped, &s.Error, &s.ErrorStep, &s.ContextSeq, &s.ContextBytes, &weight,
		}, func() error {
			f := l.headers[n-1]
			h.ID, h.RootID, h.ParentID = f.ID, rootID.Bytes, parentID.Bytes
			f.flowHeader, f.State, f.StepCount, f.TimeoutSecs, f.found = h, s.State, s.StepCount, s.TimeoutSecs, true
			f.address, f.unweighed = address, int(weight)
			if extras == nil {
				return nil
			}
			return json.Unmarshal(extras, &f.Extras)
		})
		return err
	})
}

// A large plan is left out until it is asked for: a join's lists every step that it waits for.
// So is that of a step which has ended.
const stepsSQL = `
SELECT n, s.ctid, s.number, s.name, s.run, s.status, s.waiting, s.started, s.passed, s.error, s.job_id, s.child_id, s.items::text,
       CASE WHEN wanted THEN s.definition END, CASE WHEN wanted THEN s.dependents END
FROM unnest($1::uuid[], $2::integer[], $3::integer[], $4::boolean[]) WITH ORDINALITY AS r (id, first, last, with_plans, n), LATERAL (
	SELECT ctid, *, r.with_plans OR status = 'pending' AND signal IS NULL AND octet_length(definition) + pg_column_size(dependents) < 600 AS wanted
	FROM queueflow.steps WHERE workflow_id = r.id AND number BETWEEN r.first AND r.last OFFSET 0) s`

func (l *flowLoads) queueSteps(b *pgx.Batch) {
	if len(l.ranges) == 0 {
		return
	}
	count := len(l.ranges)
	ids, firsts, lasts, withPlans := make([]pgtype.UUID, count), make([]int32, count), make([]int32, count), make([]bool, count)
	for i, r := range l.ranges {
		ids[i], firsts[i], lasts[i], withPlans[i] = uuidOf(r.ID), r.first, r.last, r.withPlans
	}
	b.Queue(stepsSQL, ids, firsts, lasts, withPlans).Query(func(rows pgx.Rows) error {
		var n int64
		var r stepRow
		_, err := pgx.ForEachRow(rows, []any{
			&n, &r.address, &r.Number, &r.Name, &r.Run, (*string)(&r.Status), &r.Waiting, &r.Started, &r.Passed, &r.Error,
			&r.jobID, &r.childID, &r.items, &r.definition, &r.dependents,
		}, func() error { return r.addTo(l.ranges[n-1].flow) })
		return err
	})
	if slices.Contains(withPlans, true) {
		b.Queue(signalsSQL, ids, firsts, lasts, withPlans).Query(l.scanSignals)
	}
}

// A body is loaded once, however many steps wait for it.
const signalsSQL = `
SELECT n, numbers, g.body FROM (
	SELECT r.id, s.signal, min(n) AS n, array_agg(s.number) AS numbers
	FROM unnest($1::uuid[], $2::integer[], $3::integer[], $4::boolean[]) WITH ORDINALITY AS r (id, first, last, with_plans, n), LATERAL (
		SELECT number, signal FROM queueflow.steps WHERE r.with_plans AND workflow_id = r.id AND number BETWEEN r.first AND r.last OFFSET 0) s
	WHERE s.signal IS NOT NULL GROUP BY r.id, s.signal) waiting,
	LATERAL (SELECT body FROM queueflow.signals WHERE workflow_id = waiting.id AND name = waiting.signal OFFSET 0) g`

func (l *flowLoads) scanSignals(rows pgx.Rows) error {
	var n int64
	var numbers []int32
	var body []byte
	_, err := pgx.ForEachRow(rows, []any{&n, &numbers, &body}, func() error {
		for _, number := range numbers {
			l.ranges[n-1].Nodes[number].Plan.Signal = body
		}
		return nil
	})
	return err
}

// stepRow is a step as it is scanned. One stepRow may be used for row after row.
type stepRow struct {
	workflow.Node
	address           pgtype.TID
	jobID, childID    pgtype.UUID
	items, definition []byte
	dependents        []int32
}

func (r *stepRow) addTo(f *flow) (err error) {
	node := f.Nodes[r.Number]
	if node == nil {
		node = new(r.Node)
		node.JobID, node.ChildID, f.Nodes[r.Number] = r.jobID.Bytes, r.childID.Bytes, node
		f.stepAddresses[r.Number] = r.address
		if r.items != nil {
			err = json.Unmarshal(r.items, &node.Items)
		}
	}
	if err == nil && node.Plan == nil && r.definition != nil {
		node.Plan = &workflow.Plan{Dependents: r.dependents, Bytes: len(r.definition)}
		err = json.Unmarshal(r.definition, &node.Plan.Step, job.Verbatim)
	}
	if err != nil {
		return fmt.Errorf("step %d of workflow %s: %w", r.Number, f.ID, err)
	}
	return nil
}
