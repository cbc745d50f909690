package store

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A claimed job leaves a dead entry at the head of the claim index until vacuum removes it, which
// an open snapshot can put off for hours. So on a busy queue a claim starts at a floor: where the
// last one ended. A floor is only a hint. It hides no higher priority, it trails the clock so that
// commits in flight land above it, and a scan from the head soon finds what was put below it.
const (
	busyJobs       = 1000 // taken in one period
	floorLag       = 250 * time.Millisecond
	rescanInterval = time.Second
	slowScan       = 10 * time.Millisecond
	slowPerJob     = 30 * time.Microsecond
)

// cursors remembers, for each queue, where this process's claims have got to.
type cursors struct {
	mu     sync.Mutex
	queues map[string]*cursor
}

type cursor struct {
	lastTurn int64 // the number of the tenant served last
	floors   map[int64]floor
	total    int       // jobs ever taken
	recent   int       // jobs taken since `since`
	since    time.Time // when the last period began
	rescanAt time.Time // floors are in force until then
	slow     bool      // the last full scan was slow
}

type floor struct {
	tenant string
	rank   int32
	due    time.Time
}

// hint is a cursor as the SQL function claim takes it.
type hint struct {
	lastTurn int64
	tenants  []string
	turns    []int64
	ranks    []int32
	dues     []time.Time
}

func (cs *cursors) hint(queue string) hint {
	h := hint{tenants: []string{}, turns: []int64{}, ranks: []int32{}, dues: []time.Time{}}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.queues[queue]
	if c == nil {
		return h
	}
	h.lastTurn = c.lastTurn
	if time.Now().Before(c.rescanAt) {
		for _, turn := range slices.Sorted(maps.Keys(c.floors)) {
			f := c.floors[turn]
			h.tenants, h.turns = append(h.tenants, f.tenant), append(h.turns, turn)
			h.ranks, h.dues = append(h.ranks, f.rank), append(h.dues, f.due)
		}
	}
	return h
}

func (cs *cursors) isSlow(queue string) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.queues[queue]
	return c != nil && c.slow
}

// advance learns from a committed try. It reports whether the try found nothing under floors that
// have now been lifted.
func (cs *cursors) advance(try *claiming) (lifted bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.queues[try.Queue]
	if c == nil {
		if len(try.leases) == 0 {
			return false
		}
		if cs.queues == nil {
			cs.queues = map[string]*cursor{}
		}
		c = &cursor{floors: map[int64]floor{}, since: try.started}
		cs.queues[try.Queue] = c
	}
	c.total += len(try.leases)
	c.recent += len(try.leases)

	if len(try.hint.tenants) == 0 {
		c.afterFullScan(time.Since(try.started) - time.Duration(len(try.leases))*slowPerJob)
	} else if len(try.leases) == 0 && !c.slow {
		c.rescanAt, lifted = time.Time{}, true
	}

	ceiling := try.leasedAt.Add(-floorLag)
	for i := range try.leases {
		j := &try.leases[i].Job
		if i+1 == len(try.leases) || try.leases[i+1].Job.Tenant != j.Tenant {
			c.lastTurn = try.turns[j.Tenant]
			c.floors[c.lastTurn] = floor{j.Tenant, ^j.Config.Priority, earlier(j.ScheduledAt, ceiling)}
		}
	}
	return lifted
}

// lift makes the next claims start at the head, since jobs were just put below the floor.
func (cs *cursors) lift(queues ...string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, queue := range queues {
		if c := cs.queues[queue]; c != nil {
			c.rescanAt = time.Time{}
		}
	}
}

// afterFullScan decides whether the next period uses floors.
func (c *cursor) afterFullScan(took time.Duration) {
	now := time.Now()
	c.slow = took > slowScan && c.total >= busyJobs
	busy := c.recent >= busyJobs && now.Sub(c.since) < 2*rescanInterval
	if c.slow || busy {
		c.rescanAt = now.Add(rescanInterval)
	}
	if c.slow || busy || now.Sub(c.since) > rescanInterval {
		c.recent, c.since = 0, now
	}
	if !c.slow {
		clear(c.floors) // each costs a claim one probe, even when its tenant has no jobs left
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
