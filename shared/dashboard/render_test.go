package dashboard

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

func TestListingLosesNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := job.Encode(rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.String())).Draw(t, "value"))
		var shown strings.Builder
		for _, token := range highlight(value).Tokens {
			shown.WriteString(token.Text)
		}
		require.JSONEq(t, string(value), shown.String())
	})
}

func TestScaleHoldsItsBarsAndHalvesEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, 1e15).Draw(t, "n")
		top := roundUp(n)
		require.True(t, top >= n && top <= max(2, 2*n) && top%2 == 0, "%d", top)
	})
}

func TestSpansAreShort(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 1234 * time.Microsecond: "1ms", 59990 * time.Millisecond: "59.9s", time.Minute: "1m", 70 * time.Second: "1m 10s",
		time.Hour + time.Second: "1h", 49 * time.Hour: "2d 1h",
	} {
		require.Equal(t, want, span(d))
	}
}

// A test cannot wait for a real transaction to grow old.
func TestLongTransactionIsShownByItsAgeAlone(t *testing.T) {
	now := time.Now()
	holder := store.Holder{Kind: "transaction", Name: "role payroll", Since: new(now.Add(-2 * time.Hour))}
	var page strings.Builder
	require.NoError(t, templates().ExecuteTemplate(&page, "top", frame{Checkup: &store.Checkup{At: now, Holders: []store.Holder{holder}}}))
	require.Contains(t, page.String(), "open for 2h")
	require.NotContains(t, page.String(), "payroll")
}
