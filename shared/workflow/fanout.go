package workflow

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// maxFanOutBytes bounds the payloads and metadata of one fan-out's jobs, which are made in one transaction.
const maxFanOutBytes = 128 << 20

var noResults = job.Object(`{"results":[]}`)

// Jobs is the job of a step, or the jobs of a fan-out, to create.
type Jobs struct {
	Node         *Node
	ContextSeq   int64 // the Part up to which, or in which, their _context is found
	ContextBytes int32
	items        []jsontext.Value
}

// Drafts yields the jobs one at a time, since together they may be large. Each is a copy of base,
// which names the tenant, the default queue and what is inherited, and has a copy of link.
func (j Jobs) Drafts(base job.Draft, link job.StepLink) iter.Seq[job.Draft] {
	step := j.Node.Plan.Step
	base.Task, base.Queue, base.Payload, base.Metadata = step.Task, *cmp.Or(step.Queue, &base.Queue), step.Payload, step.Metadata
	if step.Config != nil {
		base.Settings, base.Priority, base.Extras.Controls = step.Config.Settings, step.Config.Priority, step.Config.Controls
	}
	link.Number, link.Name, link.Run = j.Node.Number, j.Node.Name, j.Node.Run
	if int(j.ContextBytes) > len(job.Empty) {
		link.ContextSeq, link.ContextBytes = j.ContextSeq, j.ContextBytes
	}
	return func(yield func(job.Draft) bool) {
		if step.FanOut == nil {
			base.Step = &link
			yield(base)
			return
		}
		total := job.MemberOf("fan_out_total", len(j.items))
		for i, item := range j.items {
			d := base
			d.Payload = job.With(step.Payload, job.Member{Name: step.FanOut.itemKey(), Value: item}, job.MemberOf(indexKey, i))
			d.Metadata = job.With(step.Metadata, job.MemberOf("fan_out_index", i), total)
			d.Step = new(link)
			d.Step.Item = new(int32(i))
			if !yield(d) {
				return
			}
		}
	}
}

func (a *advance) startFanOut(n *Node, step *CreateStep) {
	items, problem := a.itemsOf(step)
	if problem != "" {
		a.fail(n, problem)
		return
	}
	n.Items = &Items{FanOutProgress: FanOutProgress{Total: int32(len(items))}}
	if len(items) == 0 {
		a.complete(n, noResults)
		return
	}
	// The items share one copy of the context, less the array that they came from.
	context := Part{-(int64(n.Run)*MaxSteps + int64(n.Number) + 1), without(a.wholeContext(), step.FanOut.Path)}
	a.Parts = append(a.Parts, context)
	a.Spent += int(a.ContextBytes) * (1 + strings.Count(step.FanOut.Path, ".")) // each name is a pass
	a.Jobs = append(a.Jobs, Jobs{n, context.Seq, int32(len(context.Object)), items})
}

func (a *advance) itemsOf(step *CreateStep) (items []jsontext.Value, problem string) {
	path, limit := step.FanOut.Path, int(*cmp.Or(step.FanOut.MaxItems, new(int32(MaxItems))))
	array := a.lookup(path)
	if array == nil {
		return nil, fmt.Sprintf("fan-out path '%s' is missing from the context", path)
	}
	if array.Kind() != jsontext.KindBeginArray {
		return nil, fmt.Sprintf("fan-out path '%s' is not an array", path)
	}
	for item := range job.Elements(array) {
		if items = append(items, item); len(items) > limit {
			return nil, fmt.Sprintf("fan-out path '%s' has more than max_items (%d) elements", path, limit)
		}
	}
	bytes := len(array) + len(items)*(len(step.Payload)+len(step.Metadata))
	if bytes > maxFanOutBytes {
		return nil, fmt.Sprintf("the fan-out's payloads would take %d bytes in all; the limit is %d (128 MiB)", bytes, maxFanOutBytes)
	}
	a.Spent += bytes + len(items)*(startCost+a.snapshot.InheritedBytes)
	return items, ""
}

func (a *advance) endItem(n *Node, e *Event) {
	items := new(*n.Items)
	n.Items = items
	if e.Failed {
		if items.Failed++; items.Failed == 1 || *e.Item < items.FirstFailed {
			items.FirstFailed, items.FirstError = *e.Item, e.Error
		}
	} else {
		items.Completed++
		items.ResultBytes += e.ResultBytes
	}

	switch {
	case items.Completed == items.Total:
		a.gather(n)
	case items.Failed == 0:
	case items.Completed+items.Failed == items.Total:
		a.fail(n, items.summary())
	case e.Failed && a.plan(n) != nil && n.Plan.Step.OnFailure == Halt:
		a.stopWork(n, halted)
		a.fail(n, items.summary())
	}
}

func (items *Items) summary() string {
	return fmt.Sprintf("%d of %d items failed; item %d: %s", items.Failed, items.Total, items.FirstFailed, items.FirstError)
}

// gather completes a fan-out. Its results are measured first, since they may be far too large to load.
func (a *advance) gather(n *Node) {
	resultBytes := len(noResults) + n.Items.ResultBytes + int(n.Items.Total) - 1
	contextBytes, fits := a.contextWith(n, resultBytes)
	if !fits {
		return
	}
	if results := a.snapshot.Gathered[n.Number]; results != nil {
		a.complete(n, results)
		return
	}
	a.needs.Gathered, a.needs.GatheredBytes = append(a.needs.Gathered, n.Number), a.needs.GatheredBytes+resultBytes
	a.ContextBytes = int32(contextBytes) // so that no more is asked for than can fit together
}
