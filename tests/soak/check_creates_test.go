package soak

import (
	"slices"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func (c *checker) checkCreates() {
	byRef := c.jobsBy(func(j *row) string { return j.Ref })
	for ref, jobs := range byRef {
		if len(jobs) > 1 {
			c.breach(onePerKey, "%s became %d jobs", ref, len(jobs))
		}
		j := jobs[0]
		if followed := len(byRef[j.FollowUpRef()]) > 0; followed != (j.FollowUp && j.status == queueflow.StatusCompleted) {
			c.breach(endsOnce, "%s is %s; follow-up exists: %v", ref, j.status, followed)
		}
	}
	told := map[string]string{}
	for _, call := range c.creates {
		for i, id := range call.ids {
			order, j := call.orders[i], c.jobs[id]
			if duplicate := j != nil && order.Dedupe != "" && j.Dedupe == order.Dedupe; j == nil || j.Order != order && !duplicate {
				c.breach(nothingLost, "%s was acknowledged as %s, which is %+v", order.Ref, id, j)
			}
			if earlier, repeat := told[order.Ref]; repeat && earlier != id {
				c.breach(onePerKey, "%s was acknowledged as %s and as %s", order.Ref, earlier, id)
			}
			told[order.Ref] = id
		}
		exists := func(o Order) bool { return len(byRef[o.Ref]) > 0 }
		if slices.ContainsFunc(call.orders, func(o Order) bool { return exists(o) != exists(call.orders[0]) }) {
			c.breach(wholeBatches, "only part of the batch of %s exists", call.orders[0].Ref)
		}
	}
}

func (c *checker) checkDedupe() {
	sent := map[string]time.Time{}
	for _, call := range c.creates {
		sent[call.orders[0].Ref] = call.sent
	}
	for mode, jobs := range c.jobsBy(func(j *row) string { return j.Dedupe }) {
		for i, next := range jobs[1:] {
			holder := jobs[i]
			if mode == "unique" && next.created.Before(holder.ended) ||
				mode == "throttle" && next.created.Before(sent[holder.Ref].Add(dedupeTerm)) ||
				mode == "debounce" && holder.deliveries > 0 && holder.started.Before(sent[holder.Ref].Add(dedupeTerm)) {
				c.breach(onePerKey, "%s and %s ran closer together than their %s key allows", holder.id, next.id, mode)
			}
		}
		if last := jobs[len(jobs)-1]; last.status == queueflow.StatusCancelled {
			c.breach(nothingLost, "%s, the last with the %s key, was superseded by nothing", last.id, mode)
		}
	}
}

// checkSchedules allows the documented gap: a firing that is late stands for the occurrences that it missed.
func (c *checker) checkSchedules() {
	fired := c.jobsBy(func(j *row) string { return j.schedule })
	for id, first := range c.firstRuns {
		earliest, latest := first, first
		for _, j := range append(fired[id], &row{due: c.nextRuns[id]}) {
			if j.due.Before(earliest) || j.due.After(latest) {
				c.breach(oncePerTick, "schedule %s went on to %v, not to a time from %v to %v", id, j.due, earliest, latest)
			}
			earliest, latest = j.due.Add(cronInterval), j.created.Add(cronInterval)
		}
	}
}

func (c *checker) checkWorkflows() {
	for id := range c.flows {
		if !c.workflows[id] {
			c.breach(onePerKey, "workflow %s is not the one that its key was answered with", id)
		}
	}
	steps := c.jobsBy(func(j *row) string { return j.workflow })
	for id := range c.workflows {
		switch status, exists := c.flows[id]; {
		case !exists:
			c.breach(nothingLost, "workflow %s was acknowledged", id)
		case status.Final() && !ranInOrder(steps[id]):
			c.breach(oncePerStep, "workflow %s is %s, with %d jobs", id, status, len(steps[id]))
		}
	}
}

// ranInOrder reports whether the jobs are a split, then one for each item, then a join that got every item's result.
func ranInOrder(jobs []*row) bool {
	if len(jobs) != len(Items)+2 {
		return false
	}
	split, join := jobs[0], jobs[len(jobs)-1]
	var items []int
	for _, each := range jobs[1 : len(jobs)-1] {
		if each.created.Before(split.ended) || join.created.Before(each.ended) {
			return false
		}
		items = append(items, each.Item)
	}
	slices.Sort(items)
	return split.step == "split" && slices.Equal(items, Items) && slices.Equal(join.result.Items, Items)
}
