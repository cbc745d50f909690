package store

import (
	"context"
	"sync"
	"time"
)

// maxJointJobs is the most that a claim may ask for and still share a commit.
const maxJointJobs = 4

// isSmall reports whether an exchange gains by sharing a commit. One without reports stays out,
// since it is not urgent and could lead urgent ones into the pool's queue.
func (x *exchanging) isSmall() bool {
	return len(x.entries) > 0 && x.MaxJobs <= maxJointJobs && !x.Resend
}

// exchangeGroups has a group for each sort of claim that is being made.
type exchangeGroups struct {
	commit func(context.Context, time.Duration, []*exchanging) error

	mu     sync.Mutex
	groups map[claimTerms]*exchangeGroup
}

// claimTerms are what claims must agree on to be made as one.
type claimTerms struct {
	queue     string
	leaseSecs int
}

type exchangeGroup struct {
	group[*exchanging]
	callers int
}

func (gs *exchangeGroups) do(ctx context.Context, x *exchanging) error {
	terms := claimTerms{x.Queue, x.LeaseSecs}
	defer gs.leave(terms)
	return gs.enter(terms).do(ctx, x, len(x.entries), x.bytes())
}

func (gs *exchangeGroups) enter(terms claimTerms) *exchangeGroup {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	g := gs.groups[terms]
	if g == nil {
		g = &exchangeGroup{group: group[*exchanging]{commit: gs.commit}}
		gs.groups[terms] = g
	}
	g.callers++
	return g
}

func (gs *exchangeGroups) leave(terms claimTerms) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if gs.groups[terms].callers--; gs.groups[terms].callers == 0 {
		delete(gs.groups, terms)
	}
}

// jointClaim stands for the claims of all the exchanges. Each gets one job before any gets two.
func jointClaim(exchanges []*exchanging) *claiming {
	c := &claiming{Claim: exchanges[0].Claim}
	if len(exchanges) == 1 {
		return c
	}
	for round := range maxJointJobs {
		for _, x := range exchanges {
			if round < x.MaxJobs {
				c.seats = append(c.seats, x.ID)
			}
		}
	}
	c.MaxJobs = len(c.seats)
	return c
}

// deal gives each job of a joint claim to the exchange that it was leased for. Of those with one
// ID, or none, it goes to whichever has fewest.
func (c *claiming) deal(exchanges []*exchanging) {
	if len(exchanges) == 1 {
		exchanges[0].leases = c.leases
		return
	}
	inLine := map[string][]*exchanging{}
	for _, x := range exchanges {
		inLine[x.ID] = append(inLine[x.ID], x)
	}
	for _, lease := range c.leases {
		id := c.holders[lease.Job.ID]
		x, rest := inLine[id][0], inLine[id][1:]
		if x.leases = append(x.leases, lease); len(x.leases) < x.MaxJobs {
			rest = append(rest, x)
		}
		inLine[id] = rest
	}
}
