//go:build deployment

package lambda

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// bulky returns an object of just under so many KiB. It doubles when an event
// or a reply carries it as a string.
func bulky(kibibytes int) M { return M{"text": strings.Repeat(`"`, kibibytes<<10/2-8)} }

const largest = 1024 // KiB in a payload or a result

func TestLeasesOfLargeJobsFitTheReplyLimit(t *testing.T) {
	t.Parallel()
	q := deploy(t).lease.queue()
	var want, got []string
	for _, size := range []int{largest, 380, largest, largest, largest, largest} {
		want = append(want, q.Enqueue(t, M{"payload": bulky(size), "metadata": bulky(64)}))
	}
	for leases := q.Take(t, 100); len(leases) > 0; leases = q.Take(t, 100) {
		got = append(got, leases.IDs()...)
	}
	require.Equal(t, want, got)
}

func TestPagesOfLargeJobsFitTheReplyLimit(t *testing.T) {
	t.Parallel()
	q := deploy(t).api.queue()
	// In either order, a job that nearly fills a page comes before one of the largest.
	var want, got []string
	for _, size := range []int{500, largest, 500} {
		lease := q.Start(t, M{"payload": bulky(largest)})
		q.Worker.Complete(lease, bulky(size)).OK(t)
		want = append(want, lease.Job.ID)
	}
	page := q.Tenant.Jobs("").OK(t)
	for got = page.IDs(); page.HasMore; got = append(got, page.IDs()...) {
		page = q.Tenant.Jobs("cursor=" + page.NextCursor).OK(t)
	}
	require.ElementsMatch(t, want, got)
}

func TestBufferedStreamOfALargeJobFitsTheReplyLimit(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	q := s.api.queue()
	lease := q.Start(t, M{"payload": bulky(largest), "metadata": bulky(64)})
	watch := beginWatch(t, s.lease, lease.Job.ID)
	q.Worker.Complete(lease, bulky(largest)).OK(t)

	reply := watch.Reply()
	require.Equal(t, http.StatusOK, reply.Status, "%.200s", reply.Body)
	require.Equal(t, "text/event-stream", reply.MediaType())
}

func TestLargeWorkflowFitsTheReplyLimit(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	s.startDaemon(t)
	q := s.api.queue()
	flow := q.Launch(t, q.Step("a", M{"payload": bulky(1000)}), q.Step("b", M{"payload": bulky(1000)}))
	for _, lease := range q.Gather(t, 2) {
		q.Worker.Complete(lease, bulky(500)).OK(t)
	}
	flow.Await(t, "completed")
	require.Len(t, q.Tenant.Workflows("").OK(t).Workflows, 1)
}
