package main

import queueflow "github.com/queueflow/queueflow/sdk/go"

type period struct {
	CreatedAfter  past `placeholder:"TIME" help:"Created at or after an RFC 3339 time, or within a duration such as 2h."`
	CreatedBefore past `placeholder:"TIME" help:"Created before a time, or longer ago than a duration such as 7d."`
}

// filter is the flags that choose both jobs and dead letters.
type filter struct {
	Queue          string `placeholder:"NAME" help:"On this queue."`
	Task           string `placeholder:"NAME" help:"Of this task."`
	Key            string `help:"With this key."`
	Tag            string `help:"With this tag."`
	WorkflowID     string `placeholder:"ID" help:"Of this workflow."`
	IdempotencyKey string `placeholder:"KEY" help:"Created under this idempotency key."`
	period
}

type jobFilter struct {
	Status *queueflow.Status `enum:"pending,running,retrying,completed,failed,cancelled" help:"One of ${enum}."`
	filter
}

func (f *jobFilter) jobs() queueflow.JobFilter {
	return queueflow.JobFilter{
		Status: orZero(f.Status), Queue: f.Queue, Task: f.Task, Key: f.Key, Tag: f.Tag, WorkflowID: f.WorkflowID,
		IdempotencyKey: f.IdempotencyKey, CreatedAfter: f.CreatedAfter.at, CreatedBefore: f.CreatedBefore.at,
	}
}

type letterFilter struct {
	filter
	Reason        *queueflow.Reason `enum:"max_attempts_exceeded,non_retryable,handler_not_found" help:"One of ${enum}."`
	ErrorContains string            `placeholder:"TEXT" help:"Whose error holds this text, in any case."`
	ErrorEquals   string            `placeholder:"TEXT" help:"Whose whole error is this, as a group shows it."`
}

func (f *letterFilter) letters(replayed *bool) queueflow.DeadLetterFilter {
	return queueflow.DeadLetterFilter{
		Replayed: replayed, Reason: orZero(f.Reason), ErrorContains: f.ErrorContains, ErrorEquals: f.ErrorEquals,
		Queue: f.Queue, Task: f.Task, Key: f.Key, Tag: f.Tag, WorkflowID: f.WorkflowID,
		IdempotencyKey: f.IdempotencyKey, CreatedAfter: f.CreatedAfter.at, CreatedBefore: f.CreatedBefore.at,
	}
}
