package workflow

import (
	"slices"
	"strings"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// graph holds the edges between steps, which are known by their numbers.
type graph struct{ dependencies, dependents [][]int32 }

func newGraph(steps []CreateStep) (graph, error) {
	numbers := make(map[string]int32, len(steps))
	for i := range steps {
		if _, taken := numbers[steps[i].Name]; taken {
			return graph{}, fault.New(fault.InvalidWorkflow, "duplicate step name: step '%s' is declared twice", steps[i].Name)
		}
		numbers[steps[i].Name] = int32(i)
	}
	g := graph{make([][]int32, len(steps)), make([][]int32, len(steps))}
	for i := range steps {
		for _, name := range steps[i].DependsOn {
			upstream, known := numbers[name]
			if !known {
				return graph{}, fault.New(fault.InvalidWorkflow, "step '%s' depends on unknown step '%s'",
					steps[i].Name, job.CleanText(name, job.MaxNameBytes))
			}
			// A dependency that is named twice counts once.
			if others := g.dependents[upstream]; len(others) == 0 || others[len(others)-1] != int32(i) {
				g.dependents[upstream] = append(others, int32(i))
				g.dependencies[i] = append(g.dependencies[i], upstream)
			}
		}
	}
	return g, nil
}

func checkGraph(steps []CreateStep) error {
	g, err := newGraph(steps)
	if err != nil {
		return err
	}
	cycle := g.findCycle()
	if cycle == nil {
		return nil
	}
	const mostShown = 10
	var names []string
	for _, number := range cycle[:min(len(cycle), mostShown)] {
		names = append(names, steps[number].Name)
	}
	if len(cycle) > mostShown {
		names = append(names, "…")
	}
	return fault.New(fault.InvalidWorkflow, "step '%s' is in a dependency cycle: %s -> %[1]s", names[0], strings.Join(names, " -> "))
}

// findCycle returns steps of which each depends on the next and the last on the first, or nil.
func (g graph) findCycle() []int32 {
	onPath, cleared := make([]bool, len(g.dependencies)), make([]bool, len(g.dependencies))
	var path []int32
	var visit func(step int32) (cyclic bool)
	visit = func(step int32) bool {
		switch {
		case cleared[step]:
			return false
		case onPath[step]:
			path = path[slices.Index(path, step):]
			return true
		}
		onPath[step], path = true, append(path, step)
		if slices.ContainsFunc(g.dependencies[step], visit) {
			return true
		}
		cleared[step], path = true, path[:len(path)-1]
		return false
	}
	for step := range g.dependencies {
		if visit(int32(step)) {
			return path
		}
	}
	return nil
}
