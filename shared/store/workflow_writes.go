package store

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

const (
	// draftBytes is how much of new jobs a transaction holds in memory before it sends them.
	draftBytes    = 4 << 20
	draftOverhead = 1000 // of each, beyond what users gave it
	// stepOverhead is what a step takes beyond its definition, in a reply or once it is loaded.
	stepOverhead = 300
)

// flowWrites gathers the rows that the outcomes of many workflows change.
type flowWrites struct {
	newFlows     []newFlowRow
	changedFlows []changedFlowRow
	newSteps     []newStepRow
	changedSteps []changedStepRow
	parts        []partRow
	notes        []noteRow
	stops        map[string]columns // of stopStepsSQL, by reason
	counts       map[string]*flowCounts

	drafts     []job.Draft
	draftNodes []*workflow.Node // for each draft, the step that shows its id, if any
	draftBytes int
}

// record turns one workflow's outcome into rows.
func (a *advancer) record(f *flow, out *workflow.Outcome) error {
	w := &a.writes
	f.result = out.State
	if f.definition != nil {
		if err := w.addNew(f, out); err != nil {
			return err
		}
	} else if len(out.Changed) > 0 || out.State != f.State {
		w.changedFlows = append(w.changedFlows, changedFlowRow{f})
		for _, node := range out.Changed {
			w.changedSteps = append(w.changedSteps, changedStepRow{f.stepAddresses[node.Number], node})
		}
	}
	w.count(f.Tenant, f.Status, out.Status)
	for _, part := range out.Parts {
		w.addPart(f.ID, part)
	}
	for _, t := range out.Timers {
		w.notes = append(w.notes, noteRow{RootID: f.RootID, WorkflowID: f.ID, Kind: t.Kind, Step: t.Step, Run: t.Run, DelaySecs: t.DelaySecs})
	}
	if out.Status.Final() && out.State != f.State && f.ParentID != (job.ID{}) {
		w.notes = append(w.notes, noteRow{
			RootID: f.RootID, WorkflowID: f.ParentID, Kind: workflow.ChildEnded, Step: f.ParentStep, Run: f.ParentRun, Subject: f.ID,
		})
	}
	a.recordChildren(f, out)
	return a.recordJobs(f, out.Jobs)
}

// addNew relies on Begin having changed every step.
func (w *flowWrites) addNew(f *flow, out *workflow.Outcome) error {
	size := len(f.definition.Metadata)
	for _, node := range out.Changed {
		definition, err := json.Marshal(node.Plan.Step, job.Verbatim)
		if err != nil {
			return err
		}
		size += len(definition) + stepOverhead
		w.newSteps = append(w.newSteps, newStepRow{f.ID, node, string(definition)})
	}
	w.newFlows = append(w.newFlows, newFlowRow{f, size})
	w.addPart(f.ID, workflow.Part{Object: f.Context})
	return nil
}

func (w *flowWrites) addPart(id job.ID, part workflow.Part) {
	if !job.IsEmpty(part.Object) {
		w.parts = append(w.parts, partRow{id, part})
	}
}

func (a *advancer) recordChildren(f *flow, out *workflow.Outcome) {
	for _, child := range out.Children {
		node := child.Node
		node.ChildID = job.NewIDs(1)[0]
		a.next = append(a.next, newFlow(flowHeader{
			ID: node.ChildID, RootID: f.RootID, Tenant: f.Tenant, DefaultQueue: f.DefaultQueue, Extras: f.Extras,
			ParentID: f.ID, ParentStep: node.Number, ParentStepName: node.Name, ParentRun: node.Run,
		}, node.Plan.Step.Workflow, child.Context))
	}
	for _, stopped := range out.Stopped {
		if node := stopped.Node; node.ChildID != (job.ID{}) {
			a.next = append(a.next, storedFlow(node.ChildID, workflow.Event{Kind: workflow.Cancel, Error: workflow.ParentEnded}))
		} else if node.JobID != (job.ID{}) {
			a.stopJobs(f, node, stopped.Reason)
		}
	}
}

func (a *advancer) recordJobs(f *flow, starts []workflow.Jobs) error {
	w := &a.writes
	for _, jobs := range starts {
		node := jobs.Node
		for draft := range jobs.Drafts(job.Draft{Tenant: f.Tenant, Queue: f.DefaultQueue, Extras: f.Extras}, job.StepLink{WorkflowID: f.ID, RootID: f.RootID}) {
			w.drafts, w.draftNodes, node = append(w.drafts, draft), append(w.draftNodes, node), nil
			if w.draftBytes += draftOverhead + len(draft.Payload) + len(draft.Metadata) + f.InheritedBytes; w.draftBytes > draftBytes {
				rows := a.queueDrafts()
				if err := a.flush(); err != nil {
					return err
				}
				rows.insertions, rows.payloads, rows.metadatas, rows.extras, rows.steps = nil, nil, nil, nil, nil // not needed for the commit
			}
		}
	}
	return nil
}

func (a *advancer) queueDrafts() *draftRows {
	w := &a.writes
	rows := a.store.queueJobs(a.tx, &insertion{drafts: w.drafts})
	for i, node := range w.draftNodes {
		if node != nil {
			node.JobID = rows.ids[i]
		}
	}
	w.drafts, w.draftNodes, w.draftBytes = nil, nil, 0
	return rows
}

// queueWrites adds one statement for each sort of row that there is.
func (a *advancer) queueWrites() {
	if len(a.writes.drafts) > 0 {
		a.queueDrafts()
	}
	w := a.writes
	a.writes = flowWrites{}
	queueRows(a.tx, insertFlowsSQL, w.newFlows)
	queueRows(a.tx, updateFlowsSQL, w.changedFlows)
	queueRows(a.tx, insertStepsSQL, w.newSteps)
	queueRows(a.tx, updateStepsSQL, w.changedSteps)
	queueRows(a.tx, insertPartsSQL, w.parts)
	queueRows(a.tx, insertNotesSQL, w.notes)
	queueRows(a.tx, insertFlowCountsSQL, slices.Collect(maps.Values(w.counts)))
	for reason, steps := range w.stops {
		var m moves
		a.Queue(stopStepsSQL, append(steps, reason)...).QueryRow(into(&m.ids, &m.wake))
		a.afterCommit(func() { a.store.moved(&m) })
	}
	a.afterCommit(func() { a.store.advanced(&w) })
}

// advanced does what follows the commit of the writes.
func (s *Store) advanced(w *flowWrites) {
	s.activity.WorkflowsCreated.Add(float64(len(w.newFlows)))
	for _, c := range w.counts {
		s.activity.WorkflowsCompleted.Add(float64(c.Completed))
		s.activity.WorkflowsFailed.Add(float64(c.newlyFailed))
	}
	for _, f := range w.changedFlows {
		s.flowWatchers.touch(f.ID)
	}
	if slices.ContainsFunc(w.notes, func(n noteRow) bool { return n.DelaySecs == 0 }) {
		s.wake(notesWaitlist)
	}
}
