package store

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/workflow"
)

const (
	// startBudget is about how many bytes of work one transaction starts. The rest is left in notes.
	startBudget = 8 << 20
	// stopBudget is about how many items of fan-outs one transaction cancels, with notes for the rest.
	stopBudget = 20_000
	// loadBudget is about how many bytes the workflows that share a transaction may load between them.
	loadBudget = 16 << 20
	// A cascade that is still asking for steps or plans after this many loads gets them all.
	maxPiecemealLoads = 8
)

var errTooHeavy = errors.New("these workflows are too large to advance together")

// flow is a workflow on its way through a transaction.
type flow struct {
	flowHeader
	workflow.Snapshot
	events []workflow.Event

	definition *workflow.CreateWorkflow // set if the workflow is being created
	found      bool
	loads      int
	unweighed  int // about how many bytes all its steps and signals take, until that has been counted
	result     workflow.State

	// Where its row, and those of its steps, were loaded from.
	address       pgtype.TID
	stepAddresses map[int32]pgtype.TID
}

// flowHeader is what never changes in a row of `workflows`.
type flowHeader struct {
	ID             job.ID
	RootID         job.ID
	Tenant         string
	DefaultQueue   string
	Extras         job.Extras
	IdempotencyKey string
	ParentID       job.ID
	ParentStep     int32
	ParentStepName string
	ParentRun      int32
}

func newFlow(header flowHeader, definition *workflow.CreateWorkflow, context job.Object) *flow {
	header.Extras.Tags = definition.TagsBelow(header.Extras.Tags)
	return &flow{
		flowHeader: header, Snapshot: *workflow.NewSnapshot(definition, context), definition: definition,
		found: true, events: []workflow.Event{{Kind: workflow.Begin}},
	}
}

func storedFlow(id job.ID, events ...workflow.Event) *flow {
	return &flow{flowHeader: flowHeader{ID: id}, events: events}
}

// advancer takes workflows through workflow.Advance in one transaction, which holds the locks of
// their families. It loads what that function asks for and writes what it decides, for all of the
// workflows together.
type advancer struct {
	*tx
	store                *Store
	starts, stops, loads int // what is left of each budget
	writes               flowWrites
	next                 []*flow // sub-workflows to create or cancel, once this wave is written
}

func (s *Store) advance(t *tx, flows []*flow) (err error) {
	// The note that caused a panic would still be there, and bring down every daemon in turn.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	a := &advancer{tx: t, store: s, starts: startBudget, stops: stopBudget, loads: loadBudget}
	if len(flows) == 1 { // it cannot be split, and its own limits bound it
		a.loads = math.MaxInt
	}
	for ; len(flows) > 0; flows, a.next = a.next, nil {
		if err := a.wave(flows); err != nil {
			return err
		}
		a.resumeStops(flows)
		a.queueWrites()
	}
	return nil
}

func (a *advancer) wave(flows []*flow) error {
	var loads flowLoads
	for _, f := range flows {
		if !f.found {
			loads.addFirst(f)
		}
	}
	for flows = slices.Clone(flows); len(flows) > 0; {
		if a.loads < 0 {
			return errTooHeavy
		}
		if err := loads.run(a.tx); err != nil {
			return err
		}
		loads = flowLoads{}
		blocked := flows[:0]
		for _, f := range flows {
			if !f.found {
				continue // deleted since its note was written
			}
			f.InheritedBytes = inheritedBytes(&f.Extras)
			outcome, needs := workflow.Advance(&f.Snapshot, f.events, a.starts)
			if needs.Any() {
				a.loads -= loads.add(f, needs)
				blocked = append(blocked, f)
				continue
			}
			a.starts -= outcome.Spent
			if err := a.record(f, &outcome); err != nil {
				return err
			}
		}
		flows = blocked
	}
	return nil
}

// inheritedBytes is about how much work a workflow's extras add to each of its jobs.
func inheritedBytes(extras *job.Extras) (bytes int) {
	const tagRow = 100
	for _, tag := range extras.Tags {
		bytes += len(tag) + tagRow
	}
	return bytes
}
