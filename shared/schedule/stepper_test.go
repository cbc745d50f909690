package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// column is a random field: its text, and its meaning worked out apart from the parser.
type column struct {
	text    string
	matches func(wall time.Time) bool
}

type generator struct{ *rand.Rand }

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g generator) column(low, high int, valueOf func(time.Time) int, specials ...func() column) column {
	if g.IntN(3) == 0 {
		return column{"*", func(time.Time) bool { return true }}
	}
	var items []column
	var texts []string
	for range g.between(1, 3) {
		item := g.item(low, high, valueOf)
		if len(specials) > 0 && g.IntN(3) == 0 {
			item = specials[g.IntN(len(specials))]()
		}
		items, texts = append(items, item), append(texts, item.text)
	}
	return column{strings.Join(texts, ","), func(wall time.Time) bool {
		return slices.ContainsFunc(items, func(item column) bool { return item.matches(wall) })
	}}
}

func (g generator) item(low, high int, valueOf func(time.Time) int) column {
	first, step := g.between(low, high), g.between(1, high)
	last := g.between(first, high)
	var text string
	switch g.IntN(6) {
	case 0:
		text, first, last = fmt.Sprintf("*/%d", step), low, high
	case 1:
		text, last = fmt.Sprintf("%d/%d", first, step), high
	case 2:
		text = fmt.Sprintf("%d-%d/%d", first, last, step)
	case 3:
		text, step = fmt.Sprintf("%d-%d", first, last), 1
	default:
		text, last = fmt.Sprint(first), first
	}
	return column{text, func(wall time.Time) bool {
		value := valueOf(wall)
		return first <= value && value <= last && (value-first)%step == 0
	}}
}

func weekdayOf(wall time.Time) int { return int(wall.Weekday()) }

func leavesMonth(wall time.Time, days int) bool {
	return wall.AddDate(0, 0, days).Month() != wall.Month()
}

func (g generator) days() column {
	last := func() column { return column{"L", func(wall time.Time) bool { return leavesMonth(wall, 1) }} }
	nearestWeekday := func() column {
		day := g.between(1, 31)
		return column{fmt.Sprint(day, "W"), func(wall time.Time) bool {
			named := wall.AddDate(0, 0, day-wall.Day())
			shift := map[time.Weekday]int{time.Saturday: -1, time.Sunday: 1}[named.Weekday()]
			if leavesMonth(named, shift) {
				shift *= -2
			}
			return named.Month() == wall.Month() && wall.Day() == day+shift
		}}
	}
	return g.column(1, 31, time.Time.Day, last, nearestWeekday)
}

func (g generator) weekdays() column {
	last := func() column {
		day := g.between(0, 7)
		return column{fmt.Sprint(day, "L"), func(wall time.Time) bool { return weekdayOf(wall) == day%7 && leavesMonth(wall, 7) }}
	}
	nth := func() column {
		day, n := g.between(0, 7), g.between(1, 5)
		return column{fmt.Sprint(day, "#", n), func(wall time.Time) bool { return weekdayOf(wall) == day%7 && (wall.Day()+6)/7 == n }}
	}
	return g.column(0, 6, weekdayOf, last, nth)
}

func (g generator) date() column {
	day, weekday := g.days(), g.weekdays()
	month := g.column(1, 12, func(wall time.Time) int { return int(wall.Month()) })
	both := day.text[0] == '*' || weekday.text[0] == '*'
	return column{day.text + " " + month.text + " " + weekday.text, func(wall time.Time) bool {
		if both {
			return month.matches(wall) && day.matches(wall) && weekday.matches(wall)
		}
		return month.matches(wall) && (day.matches(wall) || weekday.matches(wall))
	}}
}

// requireNext checks Next against the occurrences that a stepper found between start and end.
func requireNext(t *testing.T, g generator, expr, zone string, start, end time.Time, stepped []time.Time) {
	t.Helper()
	timing, err := ParseTiming(expr, zone)
	require.NoError(t, err, expr)
	probes := append([]time.Time{start}, stepped[:min(len(stepped), 5)]...)
	for range 20 {
		probes = append(probes, start.Add(time.Duration(g.Int64N(int64(end.Sub(start))))))
	}
	for _, after := range probes {
		next, found := timing.Next(start, after)
		if i := slices.IndexFunc(stepped, after.Before); i >= 0 {
			require.Equal(t, stepped[i], next, "%q in %s after %s", expr, zone, after)
		} else {
			require.False(t, found && next.Before(end), "%q in %s after %s gives %s", expr, zone, after, next)
		}
	}
}

func TestDatesAgreeWithAStepper(t *testing.T) {
	t.Parallel()
	g := generator{rand.New(rand.NewPCG(1, 1))}
	for range 1000 {
		date := g.date()
		start := time.Date(g.between(2020, 2100), 1, g.between(1, 365), 0, 0, 0, 0, time.UTC)
		end := start.AddDate(5, 0, 0)
		var stepped []time.Time
		for day := start; day.Before(end); day = day.AddDate(0, 0, 1) {
			if date.matches(day) {
				stepped = append(stepped, day)
			}
		}
		requireNext(t, g, "0 0 "+date.text, "UTC", start, end, stepped)
	}
}

func TestTimesAroundClockChangesAgreeWithAStepper(t *testing.T) {
	t.Parallel()
	g := generator{rand.New(rand.NewPCG(2, 2))}
	// Changes at midnight, of half an hour and of two hours, and in 2011 Samoa's lost day.
	zones := []string{"America/New_York", "Europe/London", "America/Santiago", "America/Havana", "Australia/Lord_Howe",
		"Antarctica/Troll", "Pacific/Chatham", "Pacific/Apia", "Asia/Kathmandu"}
	for range 2000 {
		zone, err := time.LoadLocation(zones[g.IntN(len(zones))])
		require.NoError(t, err)
		change := time.Date([]int{2011, 2027, 2040}[g.IntN(3)], time.Month(g.between(1, 12)), 1, 0, 0, 0, 0, zone)
		if _, next := change.ZoneBounds(); !next.IsZero() && next.Year() <= change.Year()+1 {
			change = next.Truncate(time.Minute)
		}
		start := change.UTC().Add(-time.Duration(g.between(3, 12)) * time.Hour)
		end := start.Add(24 * time.Hour)

		// Hours keep to the small ones half of the time, since that is when clocks change.
		minute, hour := g.column(0, 59, time.Time.Minute), g.column(0, 23, time.Time.Hour)
		if small := g.between(0, 3); g.IntN(2) == 0 {
			hour = column{fmt.Sprint(small), func(wall time.Time) bool { return wall.Hour() == small }}
		}
		everyHour := true
		for h := range 24 {
			everyHour = everyHour && hour.matches(time.Time{}.Add(time.Duration(h)*time.Hour))
		}
		matches := func(wall time.Time) bool { return minute.matches(wall) && hour.matches(wall) }
		stepped := stepMinutes(zone, start, end, matches, everyHour || strings.ContainsAny(minute.text, "*/"))
		requireNext(t, g, minute.text+" "+hour.text+" * * *", zone.String(), start, end, stepped)
	}
}

// stepMinutes watches a zone's clock. An interval fires whenever it shows a match, and a fixed time
// when it first gets to or past one.
func stepMinutes(zone *time.Location, start, end time.Time, matches func(time.Time) bool, interval bool) (fired []time.Time) {
	wallAt := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return t.Add(time.Duration(offset) * time.Second)
	}
	reached := wallAt(start)
	for t := start; t.Before(end); t = t.Add(time.Minute) {
		passed := false
		for reached.Before(wallAt(t)) {
			reached = reached.Add(time.Minute)
			passed = passed || matches(reached)
		}
		if interval && matches(wallAt(t)) || !interval && passed {
			fired = append(fired, t)
		}
	}
	return fired
}
