package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// field describes one column of a crontab line.
type field struct {
	name      string
	low, high int
	names     []string // of the values from low up
}

var (
	secondField = field{name: "second", high: 59}
	minuteField = field{name: "minute", high: 59}
	hourField   = field{name: "hour", high: 23}
	dayField    = field{name: "day of month", low: 1, high: 31}
	monthField  = field{name: "month", low: 1, high: 12, names: strings.Fields(
		"JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")}
	weekdayField = field{name: "day of week", high: 7, names: strings.Fields(
		"SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY")}
	yearField = field{name: "year", low: 1970, high: 2100}
)

// selection is what a field's text selects.
type selection struct {
	values  []int    // ascending
	special []string // days that depend on the month, as gronx spells them: L, 15W, 5L, 1#2
	starred bool     // the text starts with *
}

// parse reads a comma-separated list in upper case.
func (f *field) parse(text string) (selection, error) {
	if text == "?" && (f == &dayField || f == &weekdayField) {
		text = "*"
	}
	s := selection{starred: strings.HasPrefix(text, "*")}
	for item := range strings.SplitSeq(text, ",") {
		special, err := f.special(item)
		var values []int
		if special == "" && err == nil {
			values, err = f.span(item)
		}
		if err != nil {
			return s, fmt.Errorf("%s %q: %w", f.name, item, err)
		}
		if s.values = append(s.values, values...); special != "" {
			s.special = append(s.special, special)
		}
	}
	slices.Sort(s.values)
	slices.Sort(s.special)
	s.values, s.special = slices.Compact(s.values), slices.Compact(s.special)
	return s, nil
}

// special reads an item with L, W or #, and gives "" for any other.
func (f *field) special(item string) (string, error) {
	switch weekday, nth, numbered := strings.Cut(item, "#"); {
	case f == &dayField && item == "L":
		return item, nil
	case f == &dayField && strings.HasSuffix(item, "W"):
		day, err := f.value(strings.TrimSuffix(item, "W"))
		return fmt.Sprintf("%dW", day), err
	case f == &weekdayField && strings.HasSuffix(item, "L"):
		day, err := f.value(strings.TrimSuffix(item, "L"))
		return fmt.Sprintf("%dL", day%7), err
	case f == &weekdayField && numbered:
		if _, ok := number(nth, 1, 5); !ok {
			return "", errors.New("the number after # must be from 1 to 5")
		}
		day, err := f.value(weekday)
		return fmt.Sprintf("%d#%s", day%7, strings.TrimLeft(nth, "0")), err
	}
	return "", nil
}

// span reads *, a or a-b, each with an optional /step.
func (f *field) span(item string) (values []int, err error) {
	bounds, stepText, stepped := strings.Cut(item, "/")
	step, ok := number(stepText, 1, f.high)
	if !stepped {
		step = 1
	} else if !ok {
		return nil, fmt.Errorf("the step must be from 1 to %d; for other intervals use @every", f.high)
	}
	first, last, err := f.bounds(bounds, stepped)
	for value := first; err == nil && value <= last; value += step {
		if f == &weekdayField {
			values = append(values, value%7)
		} else {
			values = append(values, value)
		}
	}
	return values, err
}

func (f *field) bounds(text string, stepped bool) (first, last int, err error) {
	from, to, ranged := strings.Cut(text, "-")
	if text == "*" {
		return f.low, f.high, nil
	}
	if first, err = f.value(from); err != nil {
		return 0, 0, err
	}
	switch {
	case !ranged && !stepped:
		return first, first, nil
	case !ranged && f == &weekdayField:
		return first % 7, 6, nil
	case !ranged:
		return first, f.high, nil
	}
	switch last, err = f.value(to); {
	case err != nil || first <= last:
	case f == &weekdayField: // FRI-MON runs over the weekend
		last += 7
	default:
		err = fmt.Errorf("a range must ascend; to wrap around, write %d-%d,%d-%d", first, f.high, f.low, last)
	}
	return first, last, err
}

// value reads a number, or a name cut to no fewer than three letters.
func (f *field) value(text string) (int, error) {
	if n, ok := number(text, f.low, f.high); ok {
		return n, nil
	}
	if i := slices.IndexFunc(f.names, func(name string) bool { return strings.HasPrefix(name, text) }); i >= 0 && len(text) >= 3 {
		return f.low + i, nil
	}
	if f.names != nil {
		return 0, fmt.Errorf("expected a number from %d to %d or a name such as %.3s", f.low, f.high, f.names[1])
	}
	return 0, fmt.Errorf("expected a number from %d to %d", f.low, f.high)
}

func number(text string, low, high int) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return int(n), err == nil && low <= int(n) && int(n) <= high
}

// covers reports whether a selection has every value of the field.
func (f *field) covers(s selection) bool {
	if f == &weekdayField {
		return len(s.values) == 7
	}
	return len(s.values) == f.high-f.low+1
}

// spell writes a selection for gronx, with runs as ranges since it parses the text at every step.
func (f *field) spell(s selection) string {
	if f.covers(s) {
		return "*"
	}
	var items []string
	for rest := s.values; len(rest) > 0; {
		run := 1
		for run < len(rest) && rest[run] == rest[0]+run {
			run++
		}
		item := strconv.Itoa(rest[0])
		if run > 1 {
			item += "-" + strconv.Itoa(rest[run-1])
		}
		items, rest = append(items, item), rest[run:]
	}
	return strings.Join(append(items, s.special...), ",")
}
