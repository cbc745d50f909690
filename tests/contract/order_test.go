package contract

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestJobsAreClaimedByPriorityThenScheduleThenCreation(t *testing.T) {
	t.Parallel()
	backdated := wire.RunIn(-time.Hour)
	// In order of creation, each with its place in the order of claims.
	jobs := []struct {
		place   int
		options []wire.Option
	}{
		{7, []wire.Option{Config{"priority": math.MinInt32}, backdated}},
		{5, nil},
		{6, nil},
		{3, []wire.Option{backdated}},
		{4, []wire.Option{backdated}},
		{1, []wire.Option{Config{"priority": 1}}},
		{2, []wire.Option{wire.RunIn(-2 * time.Hour)}},
		{0, []wire.Option{Config{"priority": math.MaxInt32}}},
	}
	for _, size := range []int{1, 3, len(jobs)} {
		t.Run(fmt.Sprint(size, " at a time"), func(t *testing.T) {
			q := newQueue(t)
			want := make([]string, len(jobs))
			for _, job := range jobs {
				want[job.place] = q.Enqueue(t, job.options...)
			}
			for chunk := range slices.Chunk(want, size) {
				require.Equal(t, chunk, q.Worker.Lease(q.Name, M{"max_jobs": size}).OK(t).Jobs.IDs())
			}
		})
	}
}

func TestBatchIsClaimedInInputOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := q.Fill(t, 200)
	require.Equal(t, ids, q.Take(t, 200).IDs())
}

func TestFutureJobIsPassedOverWhateverItsPriority(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Enqueue(t, Config{"priority": 100}, wire.RunIn(time.Hour))
	due := q.Enqueue(t)
	require.Equal(t, []string{due}, q.Take(t, 10).IDs())
}

func TestDelayedJobTakesItsPlaceByPriorityOnceDue(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.Fill(t, 3)
	urgent := q.Enqueue(t, Config{"priority": 1}, wire.RunIn(500*time.Millisecond))
	wire.Eventually(t, "the job is due", func() bool { return statsOf(t, q).Pending == 4 })
	require.Equal(t, urgent, q.Claim(t).Job.ID)
}

func TestTenantsOnOneQueueTakeTurns(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 4, 20} {
		t.Run(fmt.Sprint(size, " at a time"), func(t *testing.T) {
			// Neither a head start nor priority buys one tenant the other's turn.
			noisy := newQueue(t)
			noisy.Fill(t, 300, Config{"priority": 100})
			quiet := neighbour(t, noisy)
			quiet.Fill(t, 10)

			for range 20 / size {
				require.Len(t, noisy.Take(t, size), size)
			}
			require.InDelta(t, 10, statsOf(t, quiet).Running, 1)
		})
	}
}

func TestClaimIsFilledFromOtherTenantsWhenOneRunsOut(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	ids := slices.Concat(q.Fill(t, 1), neighbour(t, q).Fill(t, 17), neighbour(t, q).Fill(t, 2))
	require.ElementsMatch(t, ids, q.Take(t, 20).IDs())
}
