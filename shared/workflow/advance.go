package workflow

import (
	"fmt"
	"maps"
	"slices"
)

// The reasons that steps, jobs and workflows are given.
const (
	CancelledByUser = "cancelled by user"
	ParentEnded     = "parent workflow ended"
	JobCancelled    = "job was cancelled"

	halted           = "workflow halted by an upstream failure"
	timedOut         = "workflow timed out"
	dependencyFailed = "a dependency did not complete"
	conditionNotMet  = "condition not met"
)

// Advance works out everything that follows from the events. It changes nothing in the snapshot.
//
// It looks only at the steps that the events reach, so a snapshot may be partial. If Needs.Any,
// the Outcome is void: load what is needed and call again.
//
// Starting steps spends about as much of the budget as it takes bytes of work. Those that it does
// not cover are left to a Deferred event.
func Advance(snapshot *Snapshot, events []Event, budget int) (Outcome, Needs) {
	a := &advance{snapshot: snapshot, budget: budget, nodes: map[int32]*Node{}}
	a.State = snapshot.State
	// All endings count before any takes effect, so a halt cancels no step that has already completed.
	for i := range events {
		a.apply(&events[i])
	}
	for a.Status == Running {
		switch {
		case a.Open == 0 && (a.stop == nil || !a.stop.always):
			a.conclude()
		case a.stop != nil:
			a.abort()
		case len(a.ended) > 0:
			a.releaseDependents(pop(&a.ended))
		case len(a.ready) > 0:
			a.start(pop(&a.ready))
		default:
			return a.outcome()
		}
	}
	return a.outcome()
}

type advance struct {
	Outcome
	needs    Needs
	snapshot *Snapshot
	budget   int

	nodes        map[int32]*Node // copies of those that were reached
	ended, ready []*Node         // not yet followed up
	stop         *stop
	context      contextView
}

// stop is a reason to end the workflow now.
type stop struct {
	status              Status
	stepError, ownError string
	always              bool // even if no step is left
}

func pop(queue *[]*Node) (first *Node) {
	first, *queue = (*queue)[0], (*queue)[1:]
	return first
}

func (a *advance) outcome() (Outcome, Needs) {
	a.closePart()
	for _, number := range slices.Sorted(maps.Keys(a.nodes)) {
		if n := a.nodes[number]; *n != *a.snapshot.Nodes[number] {
			a.Changed = append(a.Changed, n)
		}
	}
	return a.Outcome, a.needs
}

// node returns a step to read and change, or nil if it has to be loaded first.
func (a *advance) node(number int32) *Node {
	if n := a.nodes[number]; n != nil {
		return n
	}
	stored := a.snapshot.Nodes[number]
	if stored == nil {
		a.needs.Nodes = append(a.needs.Nodes, number)
		return nil
	}
	a.nodes[number] = new(*stored)
	return a.nodes[number]
}

// plan returns nil if the step's plan has to be loaded first.
func (a *advance) plan(n *Node) *Plan {
	if n.Plan == nil {
		a.needs.Plans = append(a.needs.Plans, n.Number)
	}
	return n.Plan
}

// allNodes returns every step in order, or none if some have to be loaded first.
func (a *advance) allNodes() []*Node {
	if len(a.snapshot.Nodes) < int(a.snapshot.StepCount) {
		a.needs.AllNodes = true
		return nil
	}
	nodes := make([]*Node, a.snapshot.StepCount)
	for i := range nodes {
		nodes[i] = a.node(int32(i))
	}
	return nodes
}

func (a *advance) apply(e *Event) {
	switch {
	case e.Kind == Begin && a.Status != Running && a.Status != Completed:
		a.begin()
	case e.Kind == Begin || e.Kind == Stop || a.Status != Running:
	case e.Kind == Cancel:
		a.stopWith(stop{status: Cancelled, stepError: e.Error, ownError: e.Error})
	case e.Kind == Deadline && e.Run == a.Retries:
		a.stopWith(stop{status: Failed, stepError: timedOut, ownError: fmt.Sprintf("%s after %ds", timedOut, *a.snapshot.TimeoutSecs)})
	case e.Kind != Deadline:
		if n := a.node(e.Step); n != nil && n.Status == StepPending && (n.Run == e.Run || e.Kind == Signalled) {
			a.applyToStep(n, e)
		}
	}
}

func (a *advance) stopWith(s stop) {
	if a.stop == nil || s.always && !a.stop.always {
		a.stop = &s
	}
}

// begin makes every step that has not succeeded pending, which for a new workflow is all of them.
func (a *advance) begin() {
	nodes := a.allNodes()
	if nodes == nil || slices.ContainsFunc(nodes, func(n *Node) bool { return n.Plan == nil }) {
		a.needs.AllPlans = true
		return
	}
	if a.Status != Created {
		a.Retries++
	}
	a.State = State{Status: Running, Retries: a.Retries, ContextSeq: a.ContextSeq, ContextBytes: a.ContextBytes}
	nodes = slices.DeleteFunc(nodes, (*Node).succeeded)
	a.Open, a.Succeeded = int32(len(nodes)), a.snapshot.StepCount-int32(len(nodes))
	for _, n := range nodes {
		*n = Node{Number: n.Number, Name: n.Name, Run: a.Retries, Status: StepPending, Plan: n.Plan}
	}
	for _, n := range nodes {
		for _, dependent := range n.Plan.Dependents {
			a.nodes[dependent].Waiting++
		}
	}
	a.ready = slices.DeleteFunc(nodes, func(n *Node) bool { return n.Waiting > 0 })
	if timeout := a.snapshot.TimeoutSecs; timeout != nil {
		a.Timers = append(a.Timers, Timer{Kind: Deadline, Run: a.Retries, DelaySecs: *timeout})
	}
}

// end gives a pending step its final status.
func (a *advance) end(n *Node, status StepStatus, why string) {
	n.Status, n.Error = status, why
	a.Open--
	if n.succeeded() {
		a.Succeeded++
	} else if status == StepSkipped {
		a.Skipped++
	}
	a.ended = append(a.ended, n)
}

func (a *advance) fail(n *Node, why string) {
	plan := a.plan(n)
	if plan == nil {
		return
	}
	if plan.Step.OnFailure == Skip {
		a.end(n, StepSkipped, why)
		return
	}
	a.end(n, StepFailed, why)
	message := fmt.Sprintf("step '%s' failed: %s", n.Name, why)
	if plan.Step.OnFailure == Halt {
		a.stopWith(stop{status: Failed, stepError: halted, ownError: message, always: true})
	} else if a.Error == "" || n.Number < a.ErrorStep {
		a.Error, a.ErrorStep = message, n.Number
	}
}

func (a *advance) releaseDependents(n *Node) {
	plan := a.plan(n)
	if plan == nil {
		return
	}
	for _, number := range plan.Dependents {
		switch dependent := a.node(number); {
		case dependent == nil || dependent.Status != StepPending:
		case !n.succeeded():
			a.end(dependent, StepSkipped, dependencyFailed)
		default:
			if dependent.Waiting--; dependent.Waiting == 0 {
				a.ready = append(a.ready, dependent)
			}
		}
	}
}

func (a *advance) conclude() {
	switch {
	case a.Succeeded == a.snapshot.StepCount:
		a.Status = Completed
	case a.Succeeded == 0 && a.Skipped == 0:
		a.Status = Failed
	default:
		a.Status = PartiallyFailed
	}
}

// abort cancels every pending step. Those that this very call started never begin.
func (a *advance) abort() {
	for _, jobs := range a.Jobs {
		jobs.Node.Started, jobs.Node.Items = false, nil
	}
	for _, child := range a.Children {
		child.Node.Started = false
	}
	a.Jobs, a.Children, a.Timers = nil, nil, nil
	for _, n := range a.allNodes() {
		if n.Status == StepPending {
			a.stopWork(n, a.stop.stepError)
			a.end(n, StepCancelled, a.stop.stepError)
		}
	}
	a.Status, a.Error = a.stop.status, a.stop.ownError
}

// stopWork cancels what a step has under way.
func (a *advance) stopWork(n *Node, why string) {
	if n.Started {
		a.Stopped = append(a.Stopped, Stopped{n, why})
	}
	if n.Items != nil {
		n.Items = new(*n.Items)
		n.Items.Failed = n.Items.Total - n.Items.Completed
	}
}
