package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestFollowUpsExistOnceAndOnlyIfTheCompletionWins(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	next := named(a, "next")
	a.Fill(t, 30)
	for _, lease := range a.Take(t, 30) {
		for _, status := range wire.Race(5, func(i int) int {
			if i == 2 {
				return b.Tenant.Cancel(lease.Job.ID).Status
			}
			return alternate(i, a, b).Worker.Complete(lease, nil, M{"enqueue": next.Jobs(2)}).Status
		}) {
			require.Contains(t, []int{http.StatusNoContent, http.StatusConflict}, status)
		}
		want := map[wire.Status]int{wire.Completed: 2, wire.Cancelled: 0}[a.Get(t, lease.Job.ID).Status]
		require.Len(t, next.Take(t, 100), want)
	}
}
