package main

import (
	"context"
	"strconv"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// shape returns a workflow that runs that many jobs.
type shape func(jobs int) queueflow.WorkflowSpec

// scaling times one workflow of a shape, from its creation to its completion,
// and compares the cost of a completion with that in one a tenth of the size.
func scaling(newWorkflow shape) func(*trial, context.Context) (measurement, error) {
	return func(t *trial, ctx context.Context) (measurement, error) {
		// The first run is a warm-up: a cold server would slow the small one and flatter the ratio.
		tenth := max(t.jobs/10, 1)
		sizes := []int{tenth, tenth, t.jobs}

		var previous, m measurement
		jobs := 0
		for i, size := range sizes {
			spec := newWorkflow(size)
			create := func(ctx context.Context) error {
				_, err := t.client.Workflows.Create(ctx, spec)
				return err
			}
			sized := *t
			sized.jobs = size
			latest, err := sized.workOff(ctx, size, create, workflowsCompleted(i+1))
			if err != nil {
				return latest, err
			}
			previous, m, jobs = m, latest, jobs+size
		}
		m.Unit, m.AtTenth, m.CostRatio = "steps/s", previous.Value, hundredths(previous.Value/m.Value)
		return m, t.verifyWorkflows(ctx, len(sizes), jobs)
	}
}

// fanOut is one step with a job for each item.
func fanOut(jobs int) queueflow.WorkflowSpec {
	return queueflow.WorkflowSpec{
		Name:    "fan-out",
		Context: map[string][]int{"items": make([]int, jobs)},
		Steps:   []queueflow.StepSpec{numberedStep(0).FanOut(queueflow.FanOut{Path: "items"})},
	}
}

// join ends in a step that waits for all the others.
func join(jobs int) queueflow.WorkflowSpec {
	steps, upstream := make([]queueflow.StepSpec, jobs), make([]string, jobs-1)
	for n := range upstream {
		steps[n], upstream[n] = numberedStep(n), stepName(n)
	}
	steps[jobs-1] = numberedStep(jobs - 1).After(upstream...)
	return queueflow.WorkflowSpec{Name: "join", Steps: steps}
}

// chain has each step wait for the one before.
func chain(jobs int) queueflow.WorkflowSpec {
	steps := []queueflow.StepSpec{numberedStep(0)}
	for n := 1; n < jobs; n++ {
		steps = append(steps, numberedStep(n).After(stepName(n-1)))
	}
	return queueflow.WorkflowSpec{Name: "chain", Steps: steps}
}

func numberedStep(n int) queueflow.StepSpec { return queueflow.TaskStep(stepName(n), newJob(n)) }

func stepName(n int) string { return "s" + strconv.Itoa(n) }
