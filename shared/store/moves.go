package store

import "github.com/queueflow/queueflow/shared/job"

// moves is what a transaction did to jobs, kept until it has committed.
type moves struct {
	ids                      []job.ID
	ranSecs                  []float64
	wake                     []string // waitlists
	handedBack               []string // queues in which a job went back to its old place
	completed, retried, dead int
}

// add records that the entries at the positions, which count from 1, were applied.
func (m *moves) add(entries []*entry, positions []int32, ranSecs []float64, wake []string) {
	for _, n := range positions {
		entries[n-1].applied = true
		m.ids = append(m.ids, entries[n-1].id)
	}
	m.ranSecs, m.wake = append(m.ranSecs, ranSecs...), append(m.wake, wake...)
}

func (s *Store) moved(m *moves) {
	s.activity.JobsCompleted.Add(float64(m.completed))
	s.activity.JobsRetried.Add(float64(m.retried))
	s.activity.JobsFailed.Add(float64(m.dead))
	s.activity.JobsDeadLettered.Add(float64(m.dead))
	for _, secs := range m.ranSecs {
		s.activity.HandlerDuration.Observe(secs)
	}
	s.jobWatchers.touch(m.ids...)
	s.cursors.lift(m.handedBack...)
	s.wake(m.wake...)
}
