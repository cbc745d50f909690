package conformance

import (
	"sync/atomic"

	"github.com/queueflow/queueflow/tests/wire"
)

func drainOutlastsTheLease(s *scene) {
	ids := s.holdMany(4)
	s.start(options{prefetch: 2, leaseSecs: shortTerm})
	s.awaitStart(ids[0])

	s.beginStop()
	s.eventually("the prefetched jobs are back", func() bool { return s.count(wire.Running) == 1 })
	s.outlastTerm()
	s.openGate()
	s.exitsCleanly()

	s.ends(ids[0], wire.Completed, 1)
	s.unspent(ids[1:]...)
	s.equal("jobs started", s.printed("started"), ids[:1])
}

func drainTimeoutHandsJobsBack(s *scene) {
	obedient := s.hold(noRetry)
	stubborn := s.enqueue("hold", M{"gate": s.gate, "stubborn": true}, noRetry)
	s.start(options{concurrency: 2, drainSecs: 1})
	s.awaitStart(obedient, stubborn)

	s.stop()
	s.awaitInterruption(obedient, "stopped")
	s.unspent(obedient, stubborn)
}

// deafPolls keeps polls going on the server after the worker has hung up, and never answers them.
func (s *scene) deafPolls() (begun, ended func() bool) {
	var anyBegun, anyEnded atomic.Bool
	s.proxy.follow(func(c *call) {
		if c.WaitSecs == 0 || c.Resend {
			c.forward()
			return
		}
		anyBegun.Store(true)
		c.fetch()
		anyEnded.Store(true)
		c.stall()
	})
	return anyBegun.Load, anyEnded.Load
}

func stopReturnsWhatThePollClaimed(s *scene) {
	begun, _ := s.deafPolls()
	s.start(options{})
	s.eventually("the worker polls", begun)
	id := s.hold(noRetry)
	s.queue.Await(s, id, wire.Running)

	s.stop()
	s.unspent(id)
	s.equal("jobs started", len(s.printed("started")), 0)
}

func stopClosesThePoll(s *scene) {
	begun, ended := s.deafPolls()
	s.start(options{leaseSecs: 3 * shortTerm})
	s.eventually("the worker polls", begun)
	s.stop()

	id := s.hold(noRetry)
	wire.Eventually(s, "the abandoned poll has ended", ended)
	s.unspent(id)
}

func stopReportsWhatItLeftBehind(s *scene) {
	id := s.hold()
	s.start(options{drainSecs: 1})
	s.awaitStart(id)

	s.proxy.follow(unavailable)
	s.beginStop()
	s.exitsSaying("unreported")
}
