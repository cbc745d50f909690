package workflow

import (
	"github.com/queueflow/queueflow/shared/job"
)

// State is the part of a workflow that changes, apart from its steps. It counts them, so that a
// step's end need not look at the others.
type State struct {
	Status       Status
	Retries      int32
	Open         int32  // steps that are pending
	Succeeded    int32  // completed, or skipped by their condition
	Skipped      int32  // skipped for any other reason
	Error        string // shown only once the workflow has ended
	ErrorStep    int32
	ContextSeq   int64 // how many results the context has gained
	ContextBytes int32
}

// Node is the state of one step.
type Node struct {
	Number  int32
	Name    string
	Run     int32 // the workflow's Retries when the step last became pending
	Status  StepStatus
	Waiting int32 // dependencies that have not succeeded yet
	Started bool
	Passed  bool // skipped by its condition
	Error   string
	JobID   job.ID
	ChildID job.ID
	Items   *Items

	Plan *Plan // nil until it is loaded
}

func (n *Node) succeeded() bool { return n.Status == StepCompleted || n.Passed }

// Items is the state of a fan-out that has started.
type Items struct {
	FanOutProgress
	ResultBytes int    `json:"result_bytes"`
	FirstFailed int32  `json:"first_failed"`
	FirstError  string `json:"first_error"`
}

// Plan is what a step does and what waits for it.
type Plan struct {
	Step       *CreateStep
	Dependents []int32
	Signal     job.Object // the body of the step's signal, if it has come
	Bytes      int        // of Step as JSON
}

// Snapshot is as much of a workflow as has been loaded.
type Snapshot struct {
	State
	StepCount   int32
	TimeoutSecs *int32
	Nodes       map[int32]*Node
	Context     job.Object
	Gathered    map[int32]job.Object // by fan-out step: {"results": [...]}

	InheritedBytes int // what its tags add to the cost of each job
}

// Needs is what must be added to a Snapshot before Advance can finish.
type Needs struct {
	Nodes, Plans       []int32
	AllNodes, AllPlans bool
	Context            bool
	Gathered           []int32
	GatheredBytes      int
}

// Any reports whether anything is needed.
func (n *Needs) Any() bool {
	return n.AllNodes || n.AllPlans || n.Context || len(n.Nodes)+len(n.Plans)+len(n.Gathered) > 0
}

// NewSnapshot is the whole of a cleaned workflow that is about to get its Begin event.
func NewSnapshot(definition *CreateWorkflow, context job.Object) *Snapshot {
	g, _ := newGraph(definition.Steps) // Clean has checked it
	s := &Snapshot{
		State:     State{Status: Created, ContextBytes: int32(len(context))},
		StepCount: int32(len(definition.Steps)), TimeoutSecs: definition.TimeoutSecs,
		Nodes: make(map[int32]*Node, len(definition.Steps)), Context: context,
	}
	if job.IsEmpty(context) {
		s.ContextBytes = int32(len(job.Empty))
	}
	for i := range definition.Steps {
		step := &definition.Steps[i]
		s.Nodes[int32(i)] = &Node{Number: int32(i), Name: step.Name, Plan: &Plan{Step: step, Dependents: g.dependents[i]}}
	}
	return s
}

// Kind is a sort of Event.
type Kind string

// The things that happen to a workflow.
const (
	Begin      Kind = "begin" // it is created or retried
	Cancel     Kind = "cancel"
	Deadline   Kind = "deadline"
	JobEnded   Kind = "job"
	ChildEnded Kind = "child"
	Signalled  Kind = "signal"
	TimeUp     Kind = "timer" // of a sleep, or of a wait for a signal
	Deferred   Kind = "ready" // a start that an earlier Advance had no budget for
	Stop       Kind = "stop"  // a fan-out whose jobs an earlier transaction had no budget to cancel
)

// Event is something that happened. One that speaks of an earlier run is ignored.
type Event struct {
	Kind        Kind
	Step, Run   int32
	Item        *int32 // for a Stop, how many there are
	Failed      bool
	Error       string     // of a failure, or the reason for a Cancel or a Stop
	Result      job.Object // not for an item
	ResultBytes int
}

// Outcome is what must be written, in one transaction, for the events to have taken effect.
type Outcome struct {
	State
	Changed  []*Node
	Parts    []Part
	Jobs     []Jobs
	Children []Child
	Timers   []Timer
	Stopped  []Stopped
	Spent    int // of the budget
}

// Part is a piece of a context: the members that it has gained since the part before, up to Seq. The
// context at a Seq of 0 or more is all the parts from 0 to there. A part with a negative Seq is a
// whole context by itself.
type Part struct {
	Seq    int64
	Object job.Object
}

// Child is a sub-workflow to create.
type Child struct {
	Node    *Node
	Context job.Object
}

// Timer asks for an event later.
type Timer struct {
	Kind      Kind
	Step, Run int32
	DelaySecs int32
}

// Stopped is a started step whose jobs or sub-workflow must be cancelled.
type Stopped struct {
	Node   *Node
	Reason string
}
