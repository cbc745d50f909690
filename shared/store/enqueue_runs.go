package store

import "github.com/queueflow/queueflow/shared/job"

const (
	// A smaller bundle would cost more than it saves.
	minBundle = 8
	// A bundle records only its largest job's size, which must not be far above the others'.
	maxBundledBytes = 4 << 10
)

func isPlain(d *job.Draft) bool { return d.RunAt == nil && d.Step == nil && d.Extras.IsInert() }

// runs are the rows that plain jobs get in their place: each is a bundle, or one job.
type runs struct {
	ends  []int32 // the position of each run's last job, counted from 1
	bytes []int32 // of its largest
}

// divideIntoRuns finds the runs, and gives the jobs of each bundle their slots.
func (r *draftRows) divideIntoRuns() {
	for start := 0; start < len(r.ids); {
		end := start + 1
		for end < min(len(r.ids), start+job.MaxBundle) && r.mayShareBundle(start, end) {
			end++
		}
		largest := r.bytesOf(start)
		if end-start < minBundle {
			end = start + 1
		} else {
			for i := start; i < end; i++ {
				r.ids[i], largest = r.ids[start].AtSlot(1+i-start), max(largest, r.bytesOf(i))
			}
		}
		r.runs.ends, r.runs.bytes = append(r.runs.ends, int32(end)), append(r.runs.bytes, int32(largest))
		start = end
	}
}

func (r *draftRows) mayShareBundle(i, k int) bool {
	return r.kindRefs[i] == r.kindRefs[k] && r.priorities.get(i) == r.priorities.get(k) && max(r.bytesOf(i), r.bytesOf(k)) <= maxBundledBytes
}

func (r *draftRows) bytesOf(i int) int {
	return len(r.payloads[i]) + len(r.metadatas.get(i).String) + len(r.extras.get(i).String) + len(r.keys.get(i).String)
}
