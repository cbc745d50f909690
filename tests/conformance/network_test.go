package conformance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func droppedRepliesCostNoAttempt(s *scene) {
	s.openGate()
	ids := s.holdMany(12)
	// Every claim, with the reports that it carries, takes effect unheard. Only resends are answered.
	s.proxy.follow(func(c *call) {
		if c.MaxJobs > 0 && !c.Resend {
			c.fetch()
			c.hangUp()
		}
		c.forward()
	})
	s.start(options{concurrency: 4})

	for _, id := range ids {
		s.ends(id, wire.Completed, 1)
	}
	s.stop()
	s.equal("handler runs", len(s.printed("started")), len(ids))
}

func unansweredClaimIsRecovered(s *scene) {
	id := s.enqueue("return", M{}, noRetry)
	once := first()
	s.proxy.follow(func(c *call) {
		if answer := c.fetch(); answer.hasJobs() && once() {
			c.stall()
		} else {
			c.reply(answer)
		}
	})
	s.start(options{leaseSecs: 2 * shortTerm})
	s.ends(id, wire.Completed, 1)
}

// foreignAnswers are what load balancers, gateways and captive portals say in the server's place.
var foreignAnswers = []answer{
	errorPage(http.StatusInternalServerError),
	errorPage(http.StatusNotFound),
	errorPage(http.StatusOK),
	{status: http.StatusBadGateway},
	{status: http.StatusOK},
	{status: http.StatusNoContent},
	{http.StatusFound, http.Header{"Location": {"/login"}}, ""},
	{http.StatusTooManyRequests, http.Header{"Retry-After": {"Fri, 31 Dec 1999 23:59:59 GMT"}}, "slow down \xff"},
	{http.StatusGatewayTimeout, jsonHeader, `{"error": {"message": "timed out"}}`},
	{http.StatusOK, jsonHeader, `{"status": "ok"}`},
	{http.StatusOK, jsonHeader, `null`},
	{http.StatusOK, jsonHeader, `{"reports": [], "jobs": [{"job": {"id": "`},
}

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

// Each foreign answer replaces that to a claim which took a job, then stands in for the job's report.
func foreignRepliesCostNoAttempt(s *scene) {
	var forClaim, forReport atomic.Pointer[answer]
	s.proxy.follow(func(c *call) {
		if c.carries("complete") {
			if foreign := forReport.Swap(nil); foreign != nil {
				c.reply(*foreign)
				return
			}
		}
		answer := c.fetch()
		if answer.hasJobs() {
			if foreign := forClaim.Swap(nil); foreign != nil {
				answer = *foreign
			}
		}
		c.reply(answer)
	})
	s.start(options{})

	for _, foreign := range foreignAnswers {
		s.Logf("answering %d %q", foreign.status, foreign.body)
		forClaim.Store(&foreign)
		forReport.Store(&foreign)
		s.stillWorks()
	}
}

func outageIsRiddenOutCalmly(s *scene) {
	id := s.hold()
	s.start(options{concurrency: 2})
	s.awaitStart(id)

	const refusals = 6 // more than a client would put up with
	var refused atomic.Int32
	s.proxy.follow(func(c *call) {
		if c.carries("complete") && refused.Add(1) == refusals {
			s.proxy.follow((*call).forward)
		}
		c.reply(errorPage(http.StatusTooManyRequests))
	})
	began := time.Now()
	s.openGate()
	s.ends(id, wire.Completed, 1)
	if took := time.Since(began); took < 200*time.Millisecond {
		s.Errorf("the worker tried %d times in %v", refusals, took)
	}
	s.stillWorks()
}

func handlersOutliveTheServer(shared *scene) {
	server := startServer(shared.T)
	s := newScene(shared.T, shared.program, server)
	id := s.hold()
	s.start(options{concurrency: 2, leaseSecs: shortTerm})
	s.awaitStart(id)

	server.Kill()
	time.Sleep(shortTerm * time.Second) // the outage itself, in which the lease runs out
	server.Restart()
	s.outlastTerm()

	s.stillWorks()
	s.openGate()
	s.ends(id, wire.Completed, 1)
	s.equal("handlers interrupted", len(s.printed("interrupted")), 0)
}

func largeResultsFitTheirRequests(s *scene) {
	const proxyLimit = 950 << 10
	sizes := []int{900 << 10, 900 << 10, 10, 1000 << 10, 900 << 10, 10}
	ids := wire.Map(sizes, func(size int) string { return s.enqueue("large", M{"bytes": size}, oneRetry) })
	s.proxy.follow(func(c *call) {
		if c.size > proxyLimit {
			c.reply(errorPage(http.StatusRequestEntityTooLarge))
			return
		}
		c.forward()
	})
	s.start(options{concurrency: len(sizes)})

	for i, id := range ids {
		if sizes[i] > proxyLimit {
			s.mentions(s.ends(id, wire.Failed, 1).ErrorMessage, "413")
		} else {
			s.ends(id, wire.Completed, 1)
		}
	}
}

func refusedTokenEndsTheProgram(s *scene) {
	for token, status := range map[string]string{"no-such-token": "401", harness.AcmeToken: "403"} {
		s.start(options{token: token})
		s.exitsSaying(status)
		s.mentions(s.worker.Logs(), "token")
		s.equal("the token is in the logs", strings.Contains(s.worker.Logs(), token), false)
	}
}

func revokedTokenInterruptsHandlers(s *scene) {
	id := s.hold()
	s.start(options{leaseSecs: shortTerm})
	s.awaitStart(id)

	s.proxy.follow(func(c *call) {
		c.r.Header.Set("Authorization", "Bearer revoked")
		c.forward()
	})
	s.exitsSaying("401")
	s.awaitInterruption(id, "stopped")
}
