package queueflow

import (
	"sync/atomic"
	"time"
)

// notesDelay is how long progress and logs wait for more to join them.
const notesDelay = 100 * time.Millisecond

// alarm rings once, notesDelay after it is set, however often that is.
type alarm struct {
	armed atomic.Bool
	rings chan struct{} // with room for the one ring
}

func (a *alarm) set() {
	if a.armed.CompareAndSwap(false, true) {
		time.AfterFunc(notesDelay, func() { a.rings <- struct{}{} })
	}
}

// sendNotes answers the alarm. A job has one report of its own in flight at a
// time, so that its lines stay in order and its outcome cannot overtake them.
func (c *coordinator) sendNotes() {
	c.notesDue.armed.Store(false)
	var jobs []*heldJob
	var reports []Report
	for job := range c.held {
		switch {
		case job.outcome.Action != "": // its notes go with its outcome
		case job.noting:
			c.notesDue.set()
		default:
			if report := c.takeNotes(job); report != nil {
				job.noting = true
				jobs, reports = append(jobs, job), append(reports, *report)
			}
		}
	}
	for len(jobs) > 0 {
		n := fitting(reports, func(r Report) int { return r.size() })
		c.launch(notesLane, jobs[:n], Exchange{Reports: reports[:n]})
		jobs, reports = jobs[n:], reports[n:]
	}
}

// takeNotes returns a heartbeat with the job's unsent notes, or nil if it has none.
func (c *coordinator) takeNotes(job *heldJob) *Report {
	n := job.journal.Load().takeNotes()
	if n == nil {
		return nil
	}
	report := job.Extended(c.opts.LeaseTerm)
	report.Progress, report.Logs = n.progress, n.logs
	return &report
}

// notesAnswered lets go an outcome that was waiting for the answer.
func (c *coordinator) notesAnswered(job *heldJob) {
	job.noting = false
	if job.outcome.Action != "" {
		c.outbox = append(c.outbox, job)
	}
}
