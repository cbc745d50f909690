package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Limits of a workflow.
const (
	MaxSteps = 10_000 // over all its levels
	MaxItems = 10_000 // of one fan-out
	MaxDepth = 8      // levels of sub-workflows

	// MaxSignalBytes bounds the bodies of a workflow's signals, which may all be loaded at once.
	MaxSignalBytes = 8 << 20
)

// The members that QueueFlow adds to payloads and contexts.
const (
	ContextKey = "_context"
	indexKey   = "_index"
	parentKey  = "_parent"
)

// CreateWorkflow is a request for a workflow, or the definition of a sub-workflow.
type CreateWorkflow struct {
	Name        string               `json:"name"`
	Steps       job.List[CreateStep] `json:"steps"`
	Context     job.Object           `json:"context,omitzero"`
	Metadata    job.Object           `json:"metadata,omitzero"`
	Tags        job.List[string]     `json:"tags,omitzero" maxItems:"20" doc:"Its jobs and sub-workflows inherit them."`
	TimeoutSecs *int32               `json:"timeout_secs,omitzero" minimum:"1" maximum:"2592000"`
}

// CreateStep defines a step. It has exactly one of task_name, workflow, signal and sleep_secs.
// Once cleaned, it is stored as JSON.
type CreateStep struct {
	Name              string           `json:"name"`
	Task              string           `json:"task_name,omitzero"`
	Payload           job.Object       `json:"payload,omitzero"`
	DependsOn         job.List[string] `json:"depends_on,omitzero"`
	Config            *job.ConfigInput `json:"config,omitzero"`
	OnSuccess         Policy           `json:"on_success,omitzero" enum:"continue"`
	OnFailure         Policy           `json:"on_failure,omitzero" enum:"halt,skip,continue" doc:"Default halt."`
	Metadata          job.Object       `json:"metadata,omitzero"`
	Queue             *string          `json:"queue,omitzero"`
	When              *Condition       `json:"when,omitzero"`
	FanOut            *FanOut          `json:"fan_out,omitzero"`
	Workflow          *CreateWorkflow  `json:"workflow,omitzero"`
	Signal            *string          `json:"signal,omitzero" doc:"Wait for the signal of this name."`
	SignalTimeoutSecs *int32           `json:"signal_timeout_secs,omitzero" minimum:"1" maximum:"2592000"`
	SleepSecs         *int32           `json:"sleep_secs,omitzero" minimum:"1" maximum:"2592000"`
}

// FanOut makes a step run one job for each element of an array in the context.
type FanOut struct {
	Path     string  `json:"path"`
	ItemKey  *string `json:"item_key,omitzero" doc:"Default item."`
	MaxItems *int32  `json:"max_items,omitzero" minimum:"1" maximum:"10000"`
}

// Vet implements job.Vetter.
func (s *CreateStep) Vet() error { return job.CheckName("name", s.Name) }

// Clean checks the workflow and its sub-workflows, and fills in what they leave out.
func (c *CreateWorkflow) Clean() error {
	room := MaxSteps
	return c.clean(0, &room, nil)
}

func (c *CreateWorkflow) clean(depth int, room *int, inherited []string) error {
	var contextErr, metadataErr, tagsErr error
	c.Tags, tagsErr = job.CleanTags(c.Tags)
	c.Context, contextErr = job.CleanObject("context", c.Context, job.MaxObjectBytes)
	c.Metadata, metadataErr = job.CleanMetadata("metadata", c.Metadata)
	err := cmp.Or(job.CheckName("name", c.Name), contextErr, metadataErr, tagsErr, job.CheckRange("timeout_secs", c.TimeoutSecs, 1, job.MaxDelaySecs))
	inherited = c.TagsBelow(inherited)
	switch *room -= len(c.Steps); {
	case err != nil:
		return err
	case len(c.Steps) == 0:
		return fault.New(fault.InvalidWorkflow, "steps must hold at least one step")
	case *room < 0:
		return fault.Invalidf("steps: the limit is %d steps, sub-workflows included", MaxSteps)
	case depth > MaxDepth:
		return fault.Invalidf("workflow is nested more than %d levels deep", MaxDepth)
	case len(inherited) > job.MaxTags:
		return fault.Invalidf("tags comes to %d tags with those inherited; the limit is %d", len(inherited), job.MaxTags)
	}
	for i := range c.Steps {
		step := &c.Steps[i]
		if err := step.Vet(); err != nil {
			return fault.Within(fmt.Sprintf("steps[%d].", i), err)
		}
		err := step.clean()
		if err == nil && step.Workflow != nil {
			err = step.Workflow.clean(depth+1, room, inherited)
		}
		if err != nil {
			return fault.Within(fmt.Sprintf("step '%s': ", step.Name), err)
		}
	}
	return checkGraph(c.Steps)
}

// CountSteps counts the workflow's steps and those of its sub-workflows.
func (c *CreateWorkflow) CountSteps() int {
	count := len(c.Steps)
	for i := range c.Steps {
		if child := c.Steps[i].Workflow; child != nil {
			count += child.CountSteps()
		}
	}
	return count
}

// TagsBelow returns the tags that the workflow has when its parent has these.
func (c *CreateWorkflow) TagsBelow(parent []string) []string {
	tags := slices.Clone(parent)
	for _, tag := range c.Tags {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (s *CreateStep) clean() error {
	var payloadErr, metadataErr error
	s.Payload, payloadErr = job.CleanObject("payload", s.Payload, job.MaxObjectBytes)
	s.Metadata, metadataErr = job.CleanMetadata("metadata", s.Metadata)
	s.OnFailure = cmp.Or(s.OnFailure, Halt)
	return cmp.Or(s.checkWork(), payloadErr, metadataErr, s.cleanConfig(), s.checkPolicies(), s.When.clean(), s.FanOut.check())
}

func (s *CreateStep) checkWork() error {
	kinds := 0
	for _, given := range []bool{s.Task != "", s.Workflow != nil, s.Signal != nil, s.SleepSecs != nil} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds > 1:
		return fault.Invalidf("give only one of task_name, workflow, signal and sleep_secs")
	case s.FanOut != nil && kinds == 1 && s.Task == "":
		return fault.Invalidf("fan_out needs task_name; it cannot go with workflow, signal or sleep_secs")
	case s.SignalTimeoutSecs != nil && s.Signal == nil:
		return fault.Invalidf("signal_timeout_secs needs signal")
	case s.Signal != nil:
		return cmp.Or(job.CheckPathName("signal", *s.Signal), job.CheckRange("signal_timeout_secs", s.SignalTimeoutSecs, 1, job.MaxDelaySecs))
	case s.SleepSecs != nil:
		return job.CheckRange("sleep_secs", s.SleepSecs, 1, job.MaxDelaySecs)
	case s.Workflow != nil:
		return nil
	}
	return job.CheckName("task_name", s.Task)
}

// cleanConfig leaves the queue in one place, and the timeout under one name.
func (s *CreateStep) cleanConfig() error {
	if s.Config != nil {
		settings, err := s.Config.Clean()
		if err != nil {
			return err
		}
		if s.Queue != nil && s.Config.Queue != nil && *s.Queue != *s.Config.Queue {
			return fault.Invalidf("queue and config.queue differ; give only one")
		}
		s.Queue, s.Config = cmp.Or(s.Queue, s.Config.Queue), &job.ConfigInput{Settings: settings, Controls: s.Config.Controls, Priority: s.Config.Priority}
	}
	if s.Queue == nil {
		return nil
	}
	return job.CheckQueue("queue", *s.Queue)
}

func (s *CreateStep) checkPolicies() error {
	if s.OnFailure != Halt && s.OnFailure != Skip && s.OnFailure != Continue {
		return fault.Invalidf("on_failure must be halt, skip or continue")
	}
	if s.OnSuccess != "" && s.OnSuccess != Continue {
		return fault.Invalidf("on_success must be continue")
	}
	return nil
}

func (f *FanOut) check() error {
	switch {
	case f == nil:
		return nil
	case f.itemKey() == ContextKey || f.itemKey() == indexKey:
		return fault.Invalidf("fan_out.item_key must not be %s or %s", ContextKey, indexKey)
	}
	return cmp.Or(checkPath("fan_out.path", f.Path), job.CheckName("fan_out.item_key", f.itemKey()),
		job.CheckRange("fan_out.max_items", f.MaxItems, 1, MaxItems))
}

func (f *FanOut) itemKey() string { return *cmp.Or(f.ItemKey, new("item")) }
