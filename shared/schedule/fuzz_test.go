package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
)

func FuzzTiming(f *testing.F) {
	for _, expr := range []string{
		"*/15 2-4 * * mon-fri", "30 2 L * *", "0 0 15W jan,jul ?", "5 4 3 * * 5L 2031-2040", "0 0 * * 1#5", "0 0 31 2 *", "@weekly", "@every 1h30m", "1-,",
	} {
		f.Add(expr, "UTC", uint32(1_800_000_000))
		f.Add(expr, "Australia/Lord_Howe", uint32(1_806_764_400))
	}
	f.Fuzz(func(t *testing.T, expr, zone string, unix uint32) {
		timing, err := ParseTiming(expr, zone)
		if err != nil {
			require.Equal(t, fault.Invalid, fault.KindOf(err))
			return
		}
		if respelt, err := ParseTiming(" "+strings.ToLower(expr)+"\t", zone); len(expr) < maxExprBytes/2 {
			require.NoError(t, err)
			require.True(t, timing.same(&respelt))
		}
		origin, now := time.Unix(0, 0), time.Unix(int64(unix), 0)
		next, found := timing.Next(origin, now)
		if !found {
			return
		}
		require.True(t, next.After(now))
		for _, between := range []time.Time{now.Add(next.Sub(now) / 2), next.Add(-time.Second)} {
			again, _ := timing.Next(origin, between)
			require.Equal(t, next, again, "after %s", between)
		}
		if timing.every > 0 {
			require.Zero(t, next.Sub(origin)%timing.every)
		} else if zone == "UTC" {
			requireSelected(t, expr, next)
		}
	})
}

// requireSelected checks a time against each field but the two of days, which count together.
func requireSelected(t *testing.T, expr string, at time.Time) {
	words, _ := sevenFields(wordsOf(expr))
	for i, value := range map[int]int{0: at.Second(), 1: at.Minute(), 2: at.Hour(), 4: int(at.Month()), 6: at.Year()} {
		selected, _ := fields[i].parse(words[i])
		require.True(t, words[i] == "*" || slices.Contains(selected.values, value), "%s of %s", fields[i].name, at)
	}
}
