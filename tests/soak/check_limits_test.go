package soak

import (
	"cmp"
	"slices"
	"time"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

func (c *checker) checkLimits() {
	for queue, settings := range c.limits {
		byKey := c.jobsBy(func(j *row) string {
			if j.queue != queue {
				return ""
			}
			return cmp.Or(j.key, noKey)
		})
		var all []*row
		for key, jobs := range byKey {
			if all = append(all, jobs...); key == noKey {
				continue
			}
			c.checkLimit(queue+"/"+key, jobs, settings.KeyConcurrency, settings.KeyRate)
			if settings.FIFO != "" {
				c.checkLimit(queue+"/"+key, jobs, 1, queueflow.Rate{})
				c.checkOrder(jobs)
			}
		}
		c.checkLimit(queue, all, settings.Concurrency, settings.Rate)
	}
}

const noKey = "none"

// checkLimit measures concurrency by the workers' records, and rates by the server's times of each start.
func (c *checker) checkLimit(name string, jobs []*row, concurrency int, rate queueflow.Rate) {
	var held, counted []span
	for _, j := range jobs {
		for _, d := range c.deliveries[j.id] {
			held = append(held, span{d.from, d.until})
		}
		for _, attempt := range j.history() {
			counted = append(counted, span{attempt.StartedAt, attempt.StartedAt.Add(time.Duration(rate.PerSecs * float64(time.Second)))})
		}
	}
	if most, at := deepest(held); concurrency > 0 && most > concurrency {
		c.breach(withinLimits, "%s ran %d jobs at %v, with a limit of %d", name, most, at, concurrency)
	}
	if most, at := deepest(counted); rate.Limit > 0 && most > rate.Limit {
		c.breach(withinLimits, "%s started %d jobs in the span up to %v, with a limit of %d", name, most, at, rate.Limit)
	}
}

func (c *checker) checkOrder(jobs []*row) {
	for i, next := range jobs[1:] {
		for _, d := range c.deliveries[next.id] {
			if d.from.Before(jobs[i].ended) {
				c.breach(inOrder, "%s was delivered before %s had ended", next.Ref, jobs[i].Ref)
			}
		}
	}
}

// span includes its start, but not its end.
type span struct{ from, until time.Time }

// deepest returns the most spans that overlap, and when they first do.
func deepest(spans []span) (most int, at time.Time) {
	type edge struct {
		at   time.Time
		step int
	}
	var edges []edge
	for _, s := range spans {
		if s.until.After(s.from) {
			edges = append(edges, edge{s.from, 1}, edge{s.until, -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(a.at.Compare(b.at), a.step-b.step) })
	depth := 0
	for _, e := range edges {
		if depth += e.step; depth > most {
			most, at = depth, e.at
		}
	}
	return most, at
}
