package schedule

import (
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // for hosts that have no zone files

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// maxShift is more than any zone's offset, and no less than any change of one.
const maxShift = 24 * time.Hour

var (
	// zoneName leaves out paths and files such as localtime, whose meaning depends on the host.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
	zones    sync.Map
)

func loadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if zoneName.MatchString(name) && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	return nil, fault.Invalidf("timezone %q is not an IANA name such as Europe/Berlin or UTC; letter case matters", job.CleanText(name, 64))
}

// offsetAt returns a zone's offset at t, and a later instant until which it holds.
func offsetAt(zone *time.Location, t time.Time) (offset time.Duration, until time.Time) {
	local := t.In(zone)
	_, seconds := local.Zone()
	switch _, until = local.ZoneBounds(); {
	case until.IsZero():
		until = t.AddDate(1000, 0, 0)
	case !until.After(t): // ZoneBounds ends some leap years a day early
		until = t.Add(time.Hour)
	}
	return time.Duration(seconds) * time.Second, until.UTC()
}

// nextPeriodic returns the first instant, at or after t, at which the zone's clock shows a matching
// time. So a repeated hour is run through twice, and a skipped one not at all.
func (c *crontab) nextPeriodic(zone *time.Location, t time.Time) (time.Time, bool) {
	for {
		offset, until := offsetAt(zone, t)
		wall, found := c.from(t.Add(offset))
		switch next := wall.Add(-offset); {
		case found && next.Before(until):
			return next, true
		case until.Sub(t) <= maxShift: // the clock may be about to go back over times that match
			t = until
		case found:
			t = later(until, next.Add(-maxShift))
		default:
			return time.Time{}, false
		}
	}
}

// nextFixed returns the first instant, at or after t, at which the zone's clock first reaches or
// passes a matching time. So a repeated time fires once, and a skipped one when the gap ends.
func (c *crontab) nextFixed(zone *time.Location, t time.Time) (time.Time, bool) {
	before := t.Add(-time.Second) // t itself may be the end of a gap
	offset, _ := offsetAt(zone, before)
	for wall, found := before.Add(offset), false; ; {
		if wall, found = c.from(wall.Add(time.Second)); !found {
			return time.Time{}, false
		}
		if next := firstReaching(zone, wall); !next.Before(t) {
			return next, true
		}
	}
}

// firstReaching stands in for time.Date, whose choice in a gap or a repeat varies with the zone.
func firstReaching(zone *time.Location, wall time.Time) time.Time {
	for t := wall.Add(-maxShift); ; {
		offset, until := offsetAt(zone, t)
		if reached := later(t, wall.Add(-offset)); reached.Before(until) {
			return reached
		}
		t = until
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
