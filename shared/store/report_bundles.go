package store

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// bundleReports is the reports on jobs that were leased in bundles, as the SQL takes them: an element
// for each bundle and secret.
type bundleReports struct {
	ids, secrets []pgtype.UUID
	done         []int64 // the members that complete, and can stay in a bundle
	others       []int64 // those that some other report is about
	entries      [][]*entry
}

// Reading one result of a bundle reads them all, so they must be small.
const maxBundledResultBytes = 1 << 10

func (e *entry) completesInBundle() bool {
	return e.Action == job.Complete && len(e.Result) <= maxBundledResultBytes
}

// bundleReportsOf takes entries that are sorted by id.
func bundleReportsOf(entries []*entry) *bundleReports {
	r := new(bundleReports)
	for _, e := range entries {
		if !e.secret.IsForBundles() {
			continue
		}
		id, secret, last := uuidOf(e.id.AtSlot(0)), uuidOf(e.secret), len(r.ids)-1
		if last < 0 || r.ids[last] != id || r.secrets[last] != secret {
			r.ids, r.secrets, r.entries = append(r.ids, id), append(r.secrets, secret), append(r.entries, nil)
			r.done, r.others = append(r.done, 0), append(r.others, 0)
			last++
		}
		if e.completesInBundle() {
			r.done[last] |= e.id.Member()
			r.entries[last] = append(r.entries[last], e)
		} else {
			r.others[last] |= e.id.Member()
		}
	}
	return r
}

func isAny(members []int64) bool {
	return slices.ContainsFunc(members, func(m int64) bool { return m != 0 })
}

// results gives each bundle's results, as the table completed_bundles holds them. Of two for a job, the first counts.
func (r *bundleReports) results() []pgtype.Text {
	var all sparse[pgtype.Text]
	for i, entries := range r.entries {
		var bySlot [job.MaxBundle + 1][]byte
		last := 0
		for _, e := range slices.Backward(entries) {
			if slot := e.id.Slot(); slot <= job.MaxBundle {
				if bySlot[slot] = nil; !job.IsEmpty(e.Result) {
					bySlot[slot], last = e.Result, max(last, slot)
				}
			}
		}
		all.set(i, textOf(string(bytes.Join(bySlot[1:last+1], []byte{31}))))
	}
	return all.array()
}

// queueSingleOut locks all the bundles, and gives leases of their own to the jobs that need them.
func (r *bundleReports) queueSingleOut(b *pgx.Batch) {
	b.Queue(`SELECT queueflow.lease_singly(parts) FROM queueflow.take_leased($1, $2, $3)`, r.ids, r.secrets, r.others)
}

// completed records what complete_bundles returned.
func (r *bundleReports) completed(positions []int32, members []int64, ranSecs []float64, m *moves) {
	for i, n := range positions {
		for _, e := range r.entries[n-1] {
			if member := e.id.Member(); members[i]&member != 0 {
				members[i] &^= member // a repeat changed nothing
				e.applied, m.ids, m.ranSecs = true, append(m.ids, e.id), append(m.ranSecs, ranSecs[i])
				m.completed++
			}
		}
	}
}
