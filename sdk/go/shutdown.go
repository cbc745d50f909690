package queueflow

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// stopGrace is how long each phase after the drain may last.
const stopGrace = 3 * time.Second

// phase is how far a worker is on its way to stopping. It only moves forward,
// when the phase's deadline passes or it has nothing left to wait for.
type phase int

const (
	working      phase = iota
	draining           // nothing new starts; handlers may finish
	interrupting       // handlers are cancelled, and may return
	closing            // every job has an outcome; the server may answer
	stopped
)

// advanceTo enters each phase up to target.
func (c *coordinator) advanceTo(target phase) {
	for c.phase < target {
		c.phase++
		c.deadline = time.After(stopGrace)
		switch c.phase {
		case draining:
			c.deadline = time.After(c.opts.DrainTimeout)
			c.stopPoll()
			c.releaseUnstarted()
		case interrupting:
			for job := range c.held {
				job.cancel(ErrWorkerStopped)
			}
		case closing:
			for job := range c.held {
				c.conclude(job, job.abandoned())
			}
		}
	}
}

func (c *coordinator) releaseUnstarted() {
	for {
		select {
		case job := <-c.todo:
			c.finish(finishedJob{job, job.Released(0)})
		default:
			return
		}
	}
}

func (c *coordinator) skipIdlePhases() {
	if c.phase == working {
		return
	}
	// After a refusal, nothing that is held can be reported.
	reported := len(c.held) == 0 || c.err != nil
	if c.active == 0 && (reported || c.phase == interrupting) {
		c.advanceTo(closing)
	}
	if c.phase == closing && reported && c.inFlight[reportLane]+c.inFlight[pollLane] == 0 {
		c.advanceTo(stopped)
	}
}

// abort stops a worker that the server refuses to serve. There is no drain,
// since its leases can no longer be kept.
func (c *coordinator) abort(err error) {
	if !errors.Is(err, ErrInvalid) {
		err = fmt.Errorf("%w; check the worker token", err)
	}
	c.err = cmp.Or(c.err, err)
	c.advanceTo(interrupting)
}
