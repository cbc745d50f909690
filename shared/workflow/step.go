package workflow

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// startCost is what starting any step or item spends of the budget, beyond its own bytes.
const startCost = 200

var signalTimedOut = job.Object(`{"timed_out":true}`)

// start begins a step whose dependencies have all succeeded.
func (a *advance) start(n *Node) {
	if a.Spent >= a.budget {
		a.Timers = append(a.Timers, Timer{Kind: Deferred, Step: n.Number, Run: n.Run})
		return
	}
	plan := a.plan(n)
	if plan == nil {
		return
	}
	step := plan.Step
	if (step.When != nil || step.FanOut != nil || step.Workflow != nil) && a.snapshot.Context == nil {
		a.needs.Context = true
		return
	}
	a.Spent += startCost + a.snapshot.InheritedBytes + max(plan.Bytes, len(step.Payload))
	if step.When != nil && !a.meetsCondition(n, step.When) {
		return
	}

	n.Started = true
	switch {
	case step.FanOut != nil:
		a.startFanOut(n, step)
	case step.Workflow != nil:
		a.startChild(n, step)
	case step.SleepSecs != nil:
		a.Timers = append(a.Timers, Timer{TimeUp, n.Number, n.Run, *step.SleepSecs})
	case plan.Signal != nil:
		a.complete(n, plan.Signal)
	case step.SignalTimeoutSecs != nil:
		a.Timers = append(a.Timers, Timer{TimeUp, n.Number, n.Run, *step.SignalTimeoutSecs})
	case step.Signal == nil:
		a.closePart()
		a.Jobs = append(a.Jobs, Jobs{Node: n, ContextSeq: a.ContextSeq, ContextBytes: a.ContextBytes})
	}
}

// meetsCondition tests a step's condition, and ends the step unless it holds.
func (a *advance) meetsCondition(n *Node, when *Condition) bool {
	limit := a.Spent + maxConditionBytes
	holds := when.holds(func(path string) jsontext.Value {
		if a.Spent > limit {
			return nil
		}
		return a.lookup(path)
	})
	switch {
	case a.Spent > limit:
		a.fail(n, fmt.Sprintf("its condition would read more than %d bytes of the context, which is the limit", maxConditionBytes))
		return false
	case !holds:
		n.Passed = true
		a.end(n, StepSkipped, conditionNotMet)
	}
	return holds
}

func (a *advance) startChild(n *Node, step *CreateStep) {
	var overlay []job.Member
	for name, value := range job.Members(step.Payload) {
		if name != parentKey {
			overlay = append(overlay, job.Member{Name: name, Value: value})
		}
	}
	context := job.With(step.Workflow.Context, append(overlay, job.Member{Name: parentKey, Value: a.wholeContext()})...)
	if a.Spent += len(context); len(context) > job.MaxObjectBytes {
		a.fail(n, fmt.Sprintf("the sub-workflow's context would be %d bytes; the limit is %d", len(context), job.MaxObjectBytes))
		return
	}
	a.Children = append(a.Children, Child{n, context})
}

// applyToStep applies an event of a pending step's current run.
func (a *advance) applyToStep(n *Node, e *Event) {
	switch {
	case e.Kind == Deferred:
		a.ready = append(a.ready, n)
	case !n.Started: // an early signal is found when the step starts
	case e.Kind == Signalled || e.Kind == TimeUp:
		a.wake(n)
	case e.Item != nil:
		a.endItem(n, e)
	case e.Failed:
		a.fail(n, e.Error)
	default:
		a.complete(n, e.Result)
	}
}

// wake ends a wait. A signal that has come wins over its timeout.
func (a *advance) wake(n *Node) {
	switch plan := a.plan(n); {
	case plan == nil:
	case plan.Signal != nil:
		a.complete(n, plan.Signal)
	case plan.Step.Signal != nil:
		a.complete(n, signalTimedOut)
	default:
		a.complete(n, job.Empty)
	}
}
