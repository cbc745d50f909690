package dashboard

import (
	"time"

	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
	"github.com/queueflow/queueflow/shared/store"
)

const (
	upcomingRuns = 6
	recentRuns   = 20
)

// timetable is a schedule as a page shows it.
type timetable struct {
	schedule.FullCron
	Queue string
	State string
}

func timetableOf(s *schedule.Schedule) timetable {
	t := timetable{FullCron: s.Show(), Queue: s.DefaultQueue, State: "active"}
	if t.Cron.Queue != nil {
		t.Queue = *t.Cron.Queue
	}
	switch {
	case s.Paused:
		t.State = "paused"
	case s.Ended:
		t.State = "ended"
	}
	return t
}

// Local writes a time as it is in the schedule's zone.
func (t timetable) Local(at time.Time) string {
	if zone, err := time.LoadLocation(t.Timezone); err == nil {
		at = at.In(zone)
	}
	return at.Format("Mon 2 Jan 2006, 15:04:05 MST")
}

type schedulesPage struct {
	frame
	store.Page[timetable]
}

func (v *visit) schedules() error {
	paging, err := v.paging()
	if err != nil {
		return err
	}
	found, err := v.store.Schedules(v, v.Tenant, job.Filter{}, paging)
	if err != nil {
		return err
	}
	p := &schedulesPage{Page: store.Page[timetable]{Next: found.Next}}
	for i := range found.Items {
		p.Items = append(p.Items, timetableOf(&found.Items[i]))
	}
	return v.show("schedules", "Schedules", p)
}

type schedulePage struct {
	frame
	Schedule timetable
	Upcoming []time.Time
	Recent   []store.JobSummary
}

func (v *visit) schedule() error {
	s, now, err := v.store.Schedule(v, v.Tenant, v.id())
	if err != nil {
		return err
	}
	p := &schedulePage{Schedule: timetableOf(&s)}
	p.Upcoming, _ = s.Upcoming(now, upcomingRuns) // one that cannot be read has none, and must still be shown
	if p.Recent, err = v.store.Firings(v, v.Tenant, s.ID, recentRuns); err != nil {
		return err
	}
	return v.show("schedule", s.Name, p)
}
