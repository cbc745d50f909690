package dashboard

import (
	"slices"

	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/workflow"
)

const (
	maxStages     = 20
	maxNeighbours = 10 // on each side
)

// stage is the steps that stand at one depth of a large workflow, or at several if it is very deep.
type stage struct {
	Tally       tally
	First, Last string // of its steps' names
}

// divide sorts a workflow's steps into stages, and says which one each step is in.
func divide(nodes []store.OutlineNode) (stages []stage, stageOf []int) {
	dependents := make([][]int32, len(nodes))
	for i, node := range nodes {
		dependents[i] = node.Dependents
	}
	stageOf, levels := depths(dependents)
	stages = make([]stage, min(levels, maxStages))
	for i, node := range nodes {
		stageOf[i] = stageOf[i] * len(stages) / levels
		s := &stages[stageOf[i]]
		if s.Tally.add(node.Status); s.First == "" {
			s.First = node.Name
		}
		s.Last = node.Name
	}
	return stages, stageOf
}

// neighbourhood is a step, with some of those that it depends on and that depend on it.
type neighbourhood struct {
	Name                     string
	Dependencies, Dependents int
	numbers                  []int32
}

func around(nodes []store.OutlineNode, number int32) *neighbourhood {
	var before []int32
	for i, node := range nodes {
		if slices.Contains(node.Dependents, number) {
			before = append(before, int32(i))
		}
	}
	after := nodes[number].Dependents
	return &neighbourhood{
		Name: nodes[number].Name, Dependencies: len(before), Dependents: len(after),
		numbers: slices.Concat(mostTelling(nodes, before), []int32{number}, mostTelling(nodes, after)),
	}
}

var byUrgency = []workflow.StepStatus{workflow.StepPending, workflow.StepRunning, workflow.StepFailed}

// mostTelling chooses among many neighbours, and prefers those that hold things up.
func mostTelling(nodes []store.OutlineNode, numbers []int32) []int32 {
	rank := func(number int32) int { return slices.Index(byUrgency, nodes[number].Status) }
	chosen := slices.SortedStableFunc(slices.Values(numbers), func(a, b int32) int { return rank(b) - rank(a) })
	return slices.Sorted(slices.Values(chosen[:min(len(chosen), maxNeighbours)]))
}
