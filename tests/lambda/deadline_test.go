//go:build deployment

package lambda

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/lambda/emulator"
)

// The emulator fails an invocation that reaches its deadline, and that fails the test.
func TestWaitsEndBeforeAShortDeadline(t *testing.T) {
	t.Parallel()
	s := deploy(t, func(c *emulator.Config) { c.TimeoutSecs = 4 })
	q := s.api.queue()
	job := q.Get(t, q.Start(t).Job.ID)

	poll, wait := s.lease.queue().Poll(), q.WaitFor(job.ID)
	for _, e := range []endpoint{s.api, s.events} {
		stream := e.queue().Tenant.Watch(t, job.ID)
		require.Equal(t, job, stream.Next(t))
		stream.Ends(t)
	}
	require.Empty(t, poll.Reply().OK(t).Jobs)
	require.Equal(t, job, wait.Reply().OK(t))
}
