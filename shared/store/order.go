package store

import (
	"cmp"
	"slices"

	"github.com/queueflow/queueflow/shared/job"
)

// sortLeases puts leases as they would have come one at a time: tenants take turns after
// the last, a tenant's keys take turns if the jobs have lines, and the rest goes by priority and time.
func (c *claiming) sortLeases() {
	leases, lines := c.leases, c.lines
	order := make([]int, len(leases))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, k int) int {
		a, b := &leases[i].Job, &leases[k].Job
		return cmp.Or(cmp.Compare(b.Config.Priority, a.Config.Priority),
			a.ScheduledAt.Compare(b.ScheduledAt), a.CreatedAt.Compare(b.CreatedAt), a.ID.Compare(b.ID))
	})
	if len(lines) > 0 {
		type line struct {
			tenant string
			id     job.ID
		}
		takeTurns(order, func(i int) line { return line{leases[i].Job.Tenant, lines[leases[i].Job.ID]} })
	}
	if slices.ContainsFunc(order, func(i int) bool { return leases[i].Job.Tenant != leases[0].Job.Tenant }) {
		// The subtraction wraps round, as the turns do.
		distance := func(i int) uint64 { return uint64(c.turns[leases[i].Job.Tenant] - c.hint.lastTurn - 1) }
		slices.SortStableFunc(order, func(i, k int) int { return cmp.Compare(distance(i), distance(k)) })
		takeTurns(order, func(i int) string { return leases[i].Job.Tenant })
	}
	if !slices.IsSorted(order) {
		unsorted := slices.Clone(leases)
		for n, i := range order {
			leases[n] = unsorted[i]
		}
	}
}

// takeTurns reorders indexes so that each group's first comes before any group's second, and so on.
func takeTurns[G comparable](order []int, groupOf func(int) G) {
	seen, round := map[G]int{}, make([]int, len(order))
	for _, i := range order {
		group := groupOf(i)
		round[i] = seen[group]
		seen[group]++
	}
	slices.SortStableFunc(order, func(i, k int) int { return cmp.Compare(round[i], round[k]) })
}
