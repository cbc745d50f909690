package main

import (
	"context"
	"fmt"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// flow times small workflows, one per call, from the first call to the last completion.
func (t *trial) flow(ctx context.Context) (measurement, error) {
	jobs := t.jobs * len(newFlow(0).Steps)
	create := func(ctx context.Context) error {
		return inParallel(ctx, singleProducers, t.jobs, func(ctx context.Context, n int) error {
			_, err := t.client.Workflows.Create(ctx, newFlow(n))
			return err
		})
	}
	m, err := t.workOff(ctx, jobs, create, workflowsCompleted(t.jobs))
	if err != nil {
		return m, err
	}
	m.Unit = "flows/s"
	return m, t.verifyWorkflows(ctx, t.jobs, jobs)
}

// newFlow is three children and the parent that waits for them.
func newFlow(n int) queueflow.WorkflowSpec {
	job := newJob(n)
	return queueflow.WorkflowSpec{Name: "flow", Steps: []queueflow.StepSpec{
		queueflow.TaskStep("a", job),
		queueflow.TaskStep("b", job),
		queueflow.TaskStep("c", job),
		queueflow.TaskStep("parent", job).After("a", "b", "c"),
	}}
}

func workflowsCompleted(want int) goal {
	return func(stats queueflow.Stats) bool { return stats.WorkflowsCompleted >= want }
}

// verifyWorkflows checks that the store holds that many workflows and jobs, all completed.
func (t *trial) verifyWorkflows(ctx context.Context, workflows, jobs int) error {
	for _, filter := range []queueflow.WorkflowFilter{{}, {Status: queueflow.WorkflowCompleted}} {
		got, err := t.client.Workflows.Count(ctx, filter)
		if err != nil {
			return err
		}
		if got != workflows {
			return fmt.Errorf("%d workflows match %+v, want %d", got, filter, workflows)
		}
	}
	return t.verify(ctx, census{queueflow.StatusCompleted: jobs})
}
