package store

import "github.com/queueflow/queueflow/shared/workflow"

// stopJobs cancels the jobs of a step. A fan-out that the budget does not cover is left to a note.
func (a *advancer) stopJobs(f *flow, node *workflow.Node, reason string) {
	w := &a.writes
	if node.Items != nil {
		if a.stops <= 0 {
			w.notes = append(w.notes, noteRow{
				RootID: f.RootID, WorkflowID: f.ID, Kind: workflow.Stop, Step: node.Number, Run: node.Run, Item: &node.Items.Total, Reason: reason,
			})
			return
		}
		a.stops -= int(node.Items.Total)
	}
	if w.stops == nil {
		w.stops = map[string]columns{}
	}
	steps := w.stops[reason]
	steps.add(f.ID, node.Number, node.Run)
	w.stops[reason] = steps
}

// resumeStops acts on such notes, even if their workflow has been retried or deleted since.
func (a *advancer) resumeStops(flows []*flow) {
	for _, f := range flows {
		for _, e := range f.events {
			if e.Kind == workflow.Stop {
				items := &workflow.Items{FanOutProgress: workflow.FanOutProgress{Total: *e.Item}}
				a.stopJobs(f, &workflow.Node{Number: e.Step, Run: e.Run, Items: items}, e.Error)
			}
		}
	}
}
