package conformance

import (
	"slices"

	"github.com/queueflow/queueflow/tests/wire"
)

func heartbeatsKeepNoMoreJobsThanAllowed(s *scene) {
	const concurrency, prefetch = 3, 2
	ids := s.holdMany(10)
	s.start(options{concurrency: concurrency, prefetch: prefetch, leaseSecs: shortTerm})
	s.awaitStart(ids[:concurrency]...)

	s.outlastTerm()
	s.equal("handlers started", len(s.printed("started")), concurrency)
	s.equal("jobs held", s.count(wire.Running), concurrency+prefetch)
	s.openGate()
	for _, id := range ids {
		s.ends(id, wire.Completed, 1)
	}
}

func backlogRunsOnceInFewExchanges(s *scene) {
	s.openGate()
	ids := slices.Concat(s.holdMany(1000), s.holdMany(200))
	s.start(options{concurrency: 8, prefetch: 1100})
	s.eventually("all are completed", func() bool { return s.count(wire.Completed) == len(ids) })

	s.equal("jobs started", slices.Sorted(slices.Values(s.printed("started"))), slices.Sorted(slices.Values(ids)))
	if calls := s.proxy.calls.Load(); calls > int64(len(ids)/2) {
		s.Errorf("%d jobs took %d exchanges", len(ids), calls)
	}
}

func cancelInterruptsTheHandler(s *scene) {
	ids := s.holdMany(2)
	running, prefetched := ids[0], ids[1]
	s.start(options{prefetch: 1, leaseSecs: shortTerm})
	s.awaitStart(running)
	s.queue.Await(s, prefetched, wire.Running)

	s.queue.Tenant.Cancel(prefetched).OK(s)
	s.outlastTerm() // by when a heartbeat has brought the news
	s.queue.Tenant.Cancel(running).OK(s)
	s.awaitInterruption(running, "cancelled")

	s.stillWorks()
	s.equal("jobs started", s.printed("started"), []string{running})
	s.ends(running, wire.Cancelled, 1)
}

func enforcedTimeoutSpendsTheAttempt(s *scene) {
	lenient := s.hold(Config{"timeout": 1})
	s.start(options{concurrency: 2})
	s.awaitStart(lenient)

	strict := s.hold(noRetry, Config{"timeout": shortTerm, "enforce_timeout": true})
	s.awaitInterruption(strict, "timeout")
	s.ends(strict, wire.Failed, 1)
	s.openGate()
	s.ends(lenient, wire.Completed, 1)
}

// An enforced timeout runs from the claim, so such a job must not wait for a handler.
func timedJobIsNotKeptWaiting(s *scene) {
	slow := s.hold()
	timed := s.hold(noRetry, Config{"timeout": 60, "enforce_timeout": true})
	s.start(options{prefetch: 4})
	s.awaitStart(slow)
	s.awaitRelease(timed)

	calls := s.proxy.calls.Load()
	s.outlastTerm()
	s.unspent(timed)
	if calls = s.proxy.calls.Load() - calls; calls > 10 {
		s.Errorf("%d exchanges with nothing to do", calls)
	}
	s.openGate()
	s.ends(timed, wire.Completed, 1)
}

// cutOff returns once a job that the worker is still running belongs to someone else.
func (s *scene) cutOff() (successor wire.Lease) {
	id := s.hold(oneRetry)
	s.start(options{leaseSecs: shortTerm})
	s.awaitStart(id)
	s.proxy.follow(unavailable)
	s.eventually("the lease has expired", func() bool { return s.history(id).Outcomes()[0] == "expired" })
	return s.queue.Claim(s)
}

func (s *scene) isUnharmed(successor wire.Lease) {
	s.Helper()
	s.stillWorks()
	s.stop()
	s.queue.Worker.Complete(successor, M{"by": "successor"}).OK(s)
	s.sameJSON("result", string(s.ends(successor.Job.ID, wire.Completed, 2).Result), `{"by": "successor"}`)
}

func lostLeaseInterruptsTheHandler(s *scene) {
	successor := s.cutOff()
	s.equal("handlers interrupted by silence alone", len(s.printed("interrupted")), 0)
	s.proxy.follow((*call).forward)
	s.awaitInterruption(successor.Job.ID, "lost")
	s.isUnharmed(successor)
}

func staleOutcomeIsDropped(s *scene) {
	successor := s.cutOff()
	s.proxy.follow(func(c *call) {
		if !c.carries("complete") {
			unavailable(c)
			return
		}
		s.proxy.follow((*call).forward)
		c.forward()
	})
	s.openGate()
	s.isUnharmed(successor)
}
