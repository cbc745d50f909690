//go:build long

package contract

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func TestFanOutsPayloadsMayComeTo128MebibytesButNoMore(t *testing.T) {
	t.Parallel()
	const most = 128 * mebibyte / 1_000_000
	q := newQueue(t)
	step := q.Step("a", wire.Over("list"), M{"payload": objectOfSize(1_000_000)})

	over := q.LaunchWith(t, listOf(most+1), step)
	require.Regexp(t, "128 MiB|134217728", over.AwaitStep(t, "a", "failed").Error)
	require.Zero(t, q.Tenant.Stats().OK(t).JobsCreated)
	require.Equal(t, &wire.Tally{Total: most}, q.LaunchWith(t, listOf(most), step).Step(t, "a").FanOut)
}
