package faults

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func fillBacklog(t *testing.T, q wire.Queue, options ...wire.Option) {
	t.Helper()
	for range backlog / 1000 {
		q.Fill(t, 1000, options...)
	}
}

func TestJobOnAFreeKeyPassesTheBacklogOfAFullOne(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	fillBacklog(t, a, wire.Key("full"), Config{"priority": 9})
	a.Claim(t)

	for i, settings := range []M{{"key_concurrency": 1}, {"fifo": "hold"}, {"key_concurrency": 1, "concurrency": 2}} {
		a.Set(t, settings)
		id := a.Enqueue(t, wire.Key(fmt.Sprint("free-", i)))
		leases := b.Take(t, 10)
		require.Equal(t, []string{id}, leases.IDs(), "under %v", settings)
		b.Report(t, leases.Reports("complete")...)
	}

	a.Set(t, M{})
	a.Enqueue(t)
	require.Equal(t, map[string]int{"full": 10}, b.Take(t, 10).PerKey(), "priority decides again")
}

func TestQuietTenantInterleavesWithANoisyOne(t *testing.T) {
	t.Parallel()
	a, b := twoServers(t, testdb.New(t))
	quiet := a
	quiet.Tenant = a.Tenant.As(harness.GlobexToken)
	fillBacklog(t, a, wire.Key("a"), Config{"priority": 9})

	limited := M{"concurrency": 100, "key_concurrency": 100}
	for _, settings := range [][2]M{{{}, {}}, {{}, limited}, {limited, limited}, {limited, {}}} {
		a.Set(t, settings[0])
		quiet.Set(t, settings[1])
		ids := quiet.Fill(t, 10, wire.Key("a"))

		// Each server may keep its own turn, and so be one ahead.
		var leases wire.Leases
		for i := range 2*len(ids) + 2 {
			leases = append(leases, alternate(i, a, b).Claim(t))
		}
		require.Subset(t, leases.IDs(), ids, "under %v", settings)
		require.NotSubset(t, leases.IDs()[:len(ids)+5], ids, "the noisy tenant has turns too, under %v", settings)
		a.Report(t, leases.Reports("complete")...)
	}
}
