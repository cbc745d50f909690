package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/adhocore/gronx"
)

var macros = map[string]string{
	"@YEARLY": "0 0 1 1 *", "@ANNUALLY": "0 0 1 1 *", "@MONTHLY": "0 0 1 * *", "@WEEKLY": "0 0 * * 0",
	"@DAILY": "0 0 * * *", "@MIDNIGHT": "0 0 * * *", "@HOURLY": "0 * * * *",
}

// crontab is a checked crontab line. It knows wall clocks, written as times in UTC, and no zones.
//
// gronx does the searching, but is given only text that we wrote: its own validation lets bad list
// items through, and it refuses full names and ranges such as SAT-SUN.
type crontab struct {
	line  string // six fields, seconds first
	years []int  // nil: all. gronx is slow to find that they have run out
	// periodic tells "every quarter of an hour" from "at 02:30", which differ when the clocks change.
	periodic bool
}

var fields = [...]*field{&secondField, &minuteField, &hourField, &dayField, &monthField, &weekdayField, &yearField}

// parseCrontab reads the upper-case words of an expression.
func parseCrontab(words []string) (c crontab, err error) {
	if words, err = sevenFields(words); err != nil {
		return c, err
	}
	var selected [len(fields)]selection
	var spelt [len(fields)]string
	for i, f := range fields {
		if words[i] == "*" {
			selected[i].starred, spelt[i] = true, "*"
			continue
		}
		if selected[i], err = f.parse(words[i]); err != nil {
			return c, err
		}
		spelt[i] = f.spell(selected[i])
	}

	const minute, hour, day, weekday, year = 1, 2, 3, 5, 6
	spelt[day], spelt[weekday] = combineDays(spelt[day], spelt[weekday], selected[day].starred, selected[weekday].starred)
	return crontab{
		line: strings.Join(spelt[:year], " "), years: selected[year].values,
		periodic: spelt[hour] == "*" || strings.ContainsAny(words[minute], "*/"),
	}, nil
}

func sevenFields(words []string) ([]string, error) {
	if strings.HasPrefix(words[0], "@") {
		line, known := macros[strings.Join(words, " ")]
		if !known {
			return nil, errors.New("the shorthands are @yearly, @monthly, @weekly, @daily, @hourly and @every")
		}
		words = strings.Fields(line)
	}
	if strings.Contains(words[0], "TZ=") {
		return nil, errors.New("give the zone in the timezone field")
	}
	switch len(words) {
	case 5:
		return slices.Concat([]string{"0"}, words, []string{"*"}), nil
	case 6:
		return append(words, "*"), nil
	case 7:
		return words, nil
	}
	return nil, fmt.Errorf("it has %d fields; expected 5 (minute, hour, day of month, month, day of week), "+
		"6 with seconds first, or 7 with a year last", len(words))
}

// combineDays keeps crontab's rule, that a day must match either field unless one starts with *.
// gronx looks for that star, so it is put back in an item that adds only the field's first value.
func combineDays(day, weekday string, dayStarred, weekdayStarred bool) (string, string) {
	switch restricted := day != "*" && weekday != "*"; {
	case restricted && dayStarred:
		return "*/31," + day, weekday
	case restricted && weekdayStarred:
		return day, "*/7," + weekday
	case !restricted && !dayStarred && !weekdayStarred: // one of them lists every day
		return "*", "*"
	}
	return day, weekday
}

// from returns the first wall-clock time that matches, at or after wall.
func (c *crontab) from(wall time.Time) (time.Time, bool) {
	for {
		tick, err := gronx.NextTickAfter(c.line, wall, true)
		i, allowed := slices.BinarySearch(c.years, tick.Year())
		switch {
		case err != nil:
			return time.Time{}, false
		case allowed || c.years == nil:
			return tick, true
		case i == len(c.years):
			return time.Time{}, false
		}
		wall = time.Date(c.years[i], time.January, 1, 0, 0, 0, 0, time.UTC)
	}
}
