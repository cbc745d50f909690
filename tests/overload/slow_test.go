package overload

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestSlowWritersHoldUpOnlyTheirOwnLargeRequests(t *testing.T) {
	t.Parallel()
	s := newScene(t, testdb.New(t))
	var writers []line
	for range 500 {
		writers = append(writers, s.send(t, s.Tenant, "POST /jobs", 2<<20, `{"payload": {"text": "`+strings.Repeat("x", 50_000)))
	}
	require.True(t, isOverloaded(t, writers[len(writers)-1].head(t)))
	s.Tenant.Create(s.Job(largePayload)).Refused(t, http.StatusServiceUnavailable, "large requests")

	s.Enqueue(t)
	s.neighbourGetsThrough(t)
	s.workerGetsThrough(t)
	s.staysUnder(t, 150)
	hangUp(writers)
	s.recovers(t)
}

// The kernel takes a few megabytes off the server's hands, so each reader asks for more than that.
func (s scene) askRepeatedly(t *testing.T, caller wire.Client, request, body string) line {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	again := fmt.Sprintf("%s %s%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		method, wire.Prefix, path, caller.Token, len(body), body)
	return s.send(t, caller, request, len(body), body+strings.Repeat(again, 5))
}

func TestSlowReadersHoldUpOnlyTheirOwnLargeReplies(t *testing.T) {
	t.Parallel()
	s := newScene(t, testdb.New(t))
	id := s.Enqueue(t, largePayload)
	var readers []line
	wire.Eventually(t, "large replies are refused", func() bool {
		for range 20 {
			readers = append(readers, s.askRepeatedly(t, s.Tenant, "GET /jobs/"+id, ""))
		}
		require.Less(t, len(readers), 1000)
		return s.Tenant.Job(id).Status == http.StatusServiceUnavailable
	})
	wire.Eventually(t, "a stream is refused too", func() bool {
		return isOverloaded(t, s.send(t, s.Tenant, "GET /jobs/"+id+"/events", 0, "").head(t))
	})

	// Unchecked, these would hold well over a gigabyte.
	for range 400 {
		readers = append(readers, s.askRepeatedly(t, s.Tenant, "GET /jobs/"+id, ""))
		readers[len(readers)-1].head(t)
	}

	s.Tenant.Stats().OK(t)
	s.neighbourGetsThrough(t)
	s.workerGetsThrough(t)
	s.staysUnder(t, 800)
	hangUp(readers)
	s.recovers(t)
}

func TestJobsThatFindNoRoomInAReplyAreHandedBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, testdb.New(t))
	// A resent claim gives the same job every time.
	var readers []line
	probe := wire.NewQueue(s.Tenant, s.Worker)
	id := probe.Enqueue(t, largePayload)
	wire.Eventually(t, "a claim is refused", func() bool {
		for range 10 {
			hog, claim := wire.NewQueue(s.Tenant, s.Worker), fmt.Sprint("claim-", len(readers))
			hog.Enqueue(t, largePayload)
			hog.Worker.Exchange(hog.Name, M{"max_jobs": 1, "claim_id": claim})
			readers = append(readers, s.askRepeatedly(t, s.Worker, "POST /queues/"+hog.Name+"/exchange", `{"resend": true, "claim_id": "`+claim+`"}`))
		}
		reply := probe.Worker.Lease(probe.Name, M{})
		if reply.Status == http.StatusOK {
			probe.Report(t, reply.OK(t).Jobs.Reports("release")...)
		}
		return reply.Status == http.StatusServiceUnavailable
	})

	job := probe.Get(t, id)
	require.Equal(t, wire.Pending, job.Status)
	require.Zero(t, job.DeliveryCount)
	s.workerGetsThrough(t)
	hangUp(readers)
	s.recovers(t)
}
