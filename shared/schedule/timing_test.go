package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/fault"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed.UTC()
}

// requireRuns checks the occurrences that follow the first of the times. "end" stands for no more.
func requireRuns(t *testing.T, expr, zone, times string) {
	t.Helper()
	timing, err := ParseTiming(expr, zone)
	require.NoError(t, err, expr)
	texts := strings.Fields(times)
	origin := instant(t, texts[0])
	after := origin
	for _, want := range texts[1:] {
		next, found := timing.Next(origin, after)
		require.Equal(t, want != "end", found, "%s after %s gives %s", expr, after, next)
		if found {
			require.Equal(t, instant(t, want), next, "%s after %s", expr, after)
		}
		after = next
	}
}

func TestExpressionsFireWhenCrontabWould(t *testing.T) {
	const saturday = "2027-01-02T12:00:00.5Z "
	for expr, times := range map[string]string{
		"* * * * * *":             "2027-01-02T12:00:01Z 2027-01-02T12:00:02Z",
		"0 9 * * * *":             "2027-01-02T12:09:00Z",
		"0 9 * * 1-5":             "2027-01-04T09:00:00Z 2027-01-05T09:00:00Z",
		"0 9 * * fri-mon":         "2027-01-03T09:00:00Z 2027-01-04T09:00:00Z 2027-01-08T09:00:00Z",
		"0 0 5 * FRI":             "2027-01-05T00:00:00Z 2027-01-08T00:00:00Z",
		"0 0 */2 * FRI":           "2027-01-15T00:00:00Z 2027-01-29T00:00:00Z",
		"0 0 1-31 * FRI":          "2027-01-03T00:00:00Z",
		"0 0 L * *":               "2027-01-31T00:00:00Z 2027-02-28T00:00:00Z",
		"0 0 1W 5 *":              "2027-05-03T00:00:00Z",
		"0 0 * * friL":            "2027-01-29T00:00:00Z",
		"0 0 * feb mon#5":         "2044-02-29T00:00:00Z 2072-02-29T00:00:00Z 2112-02-29T00:00:00Z",
		"0 0 0 29 2 * 2030-2036":  "2032-02-29T00:00:00Z 2036-02-29T00:00:00Z end",
		"0 0 30 2 *":              "end",
		"0 0 0 1 1 * 2020":        "end",
		"0 0 0 31 12 * 2100":      "2100-12-31T00:00:00Z end",
		"@every 90s":              "2027-01-02T12:01:30.5Z 2027-01-02T12:03:00.5Z",
		"0 0 */31 2 1#5,2#5,3#5":  "end",
		"0 0 31 4,6,9,11 ?":       "end",
		"5/20 12 * * *":           "2027-01-02T12:05:00Z 2027-01-02T12:25:00Z 2027-01-02T12:45:00Z 2027-01-03T12:05:00Z",
		"0 0 0 1 1 * 2030/35":     "2030-01-01T00:00:00Z 2065-01-01T00:00:00Z 2100-01-01T00:00:00Z end",
		"0 0 1 jul,September wed": "2027-07-01T00:00:00Z 2027-07-07T00:00:00Z",
	} {
		requireRuns(t, expr, "UTC", saturday+times)
	}
}

func TestClockChangesFireFixedTimesOnceAndKeepIntervalsGoing(t *testing.T) {
	const newYork = "America/New_York"
	requireRuns(t, "30 2 * * *", newYork, "2027-03-13T12:00:00-05:00 2027-03-14T03:00:00-04:00 2027-03-15T02:30:00-04:00")
	requireRuns(t, "30 2 * * *", newYork, "2027-03-14T01:59:59-05:00 2027-03-14T03:00:00-04:00")
	requireRuns(t, "30 1 * * *", newYork, "2027-11-06T12:00:00-04:00 2027-11-07T01:30:00-04:00 2027-11-08T01:30:00-05:00")
	requireRuns(t, "30 1 * * *", newYork, "2027-11-07T01:10:00-05:00 2027-11-08T01:30:00-05:00")
	requireRuns(t, "*/15 * * * *", newYork, "2027-11-07T01:30:00-04:00 2027-11-07T01:45:00-04:00 2027-11-07T01:00:00-05:00 2027-11-07T01:15:00-05:00")
	requireRuns(t, "30 * * * *", newYork, "2027-03-14T01:30:00-05:00 2027-03-14T03:30:00-04:00")
	requireRuns(t, "0 */30 1 7 11 * 2027", newYork, "2027-11-07T01:30:00-04:00 2027-11-07T01:00:00-05:00 2027-11-07T01:30:00-05:00 end")
	requireRuns(t, "0 9 * * 1", "America/Santiago", "2027-09-03T12:00:00-04:00 2027-09-06T09:00:00-03:00")
	requireRuns(t, "0 * * * *", newYork, "2040-12-31T10:00:00Z 2040-12-31T11:00:00Z")
	requireRuns(t, "@yearly", newYork, "2040-12-30T10:00:00Z 2041-01-01T00:00:00-05:00")
}

func TestSpellingsOfOneTimingAreTheSame(t *testing.T) {
	groups := [][]string{
		{"0 9 * * 1-5", " 00\t09  * * mon-FRI\n", "0 0 9 ? * Monday, tues , wed,4-5", "0 0 9 * jan-dec 1-5 *"},
		{"0 0 * * 0", "0 0 * * 7", "@Weekly", "0 0 * * sun"},
		{"0 0 * * sat-sun", "0 0 * * 6-7", "0 0 * * 0,6"},
		{"@daily", "@midnight", "0 0 * * MON-SUN"},
		{"@every 90s", "@EVERY  1m 30S"},
		{"@every 91s"},
	}
	for i, group := range groups {
		first, err := ParseTiming(group[0], "UTC")
		require.NoError(t, err)
		for k, others := range groups {
			for _, expr := range others {
				other, err := ParseTiming(expr, "UTC")
				require.NoError(t, err)
				require.Equal(t, i == k, first.same(&other), "%q and %q", group[0], expr)
			}
		}
	}
}

func TestBadTimingsAreExplained(t *testing.T) {
	for expr, cause := range map[string]string{
		" ":                       "blank",
		"* * * *":                 "4 fields",
		"48,99 * * * *":           `minute "99": expected a number from 0 to 59`,
		"0-59,x * * * *":          `minute "X"`,
		"1,,2 * * * *":            `minute ""`,
		"+1 * * * *":              `minute "+1"`,
		"? * * * *":               `minute "?"`,
		"*/0 * * * *":             "step must be from 1 to 59",
		"*/90 * * * *":            "@every",
		"0 22-2 * * *":            "write 22-23,0-2",
		"0 0 0 * *":               "day of month",
		"0 0 32W * *":             "from 1 to 31",
		"0 0 * ju *":              "name such as FEB",
		"0 0 * * 8":               "day of week",
		"0 0 * * L":               "day of week",
		"0 0 * * 1#6":             "from 1 to 5",
		"0 0 0 * * * 2101":        "from 1970 to 2100",
		"@reboot":                 "shorthands",
		"@daily 5":                "shorthands",
		"@every":                  "whole seconds",
		"@every 1500ms":           "whole seconds",
		"@every -1h":              "whole seconds",
		"@every 1d":               "units h, m and s",
		"TZ=UTC 0 0 * * *":        "timezone field",
		strings.Repeat("1,", 300): "limit is 512",
	} {
		_, err := ParseTiming(expr, "UTC")
		require.Equal(t, fault.Invalid, fault.KindOf(err), expr)
		require.ErrorContains(t, err, "cron_expr")
		require.ErrorContains(t, err, cause)
	}
	for _, zone := range []string{"Local", "localtime", "Mars/Olympus", "europe/berlin", "../UTC", "Europe", "+02:00", "A\x00"} {
		_, err := ParseTiming("@daily", zone)
		require.ErrorContains(t, err, "timezone", zone)
	}
}
