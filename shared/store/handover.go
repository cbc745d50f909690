package store

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// offer is an enqueue's offer of its jobs to a claim that is waiting in this process. If nothing
// is ahead of them they are created leased, which saves the worker a round trip and a commit.
type offer struct {
	waiter *waiter
	secret job.ID
}

// offer returns nil unless one waiting claim could take all the jobs.
func (s *Store) offer(r *draftRows) *offer {
	bytes := 0
	for i := range r.ids {
		bytes += r.bytesOf(i)
	}
	if len(r.kinds) > 1 || r.runs.ends == nil || bytes > maxMemberBytes {
		return nil
	}
	w := s.waitlists.borrow(r.queues[0])
	if w == nil {
		return nil
	}
	// Where claims need floors, looking for jobs that are ahead would cost more than it saves.
	if w.claiming.MaxJobs < len(r.ids) || len(s.cursors.hint(r.queues[0]).tenants) > 0 {
		w.giveBack(nil)
		return nil
	}
	return &offer{w, job.NewSecret()}
}

// terms are the arguments of insert_jobs that make the offer.
func (o *offer) terms() (secret pgtype.UUID, termSecs int, claimID pgtype.Text) {
	if o == nil {
		return secret, 0, claimID
	}
	return uuidOf(o.secret), o.waiter.claiming.LeaseSecs, textOf(o.waiter.claiming.ID)
}

// settleOffer gives the waiter its leases, or lets it go on waiting.
func (s *Store) settleOffer(r *draftRows, err error) {
	c := r.offer.waiter.claiming
	if rolledBack(err) {
		r.handedOver, err = false, nil // someone else's failure
	}
	for i := 0; err == nil && r.handedOver && i < len(r.ids); i++ {
		var j job.Job
		j, err = r.leased(i)
		c.leases = append(c.leases, job.Lease{Job: j, Token: j.ID.Mix(r.offer.secret)})
		s.activity.QueueWait.Observe(0)
	}
	c.sortLeases()
	r.offer.waiter.giveBack(err)
}

// leased is job i as it was stored and handed over.
func (r *draftRows) leased(i int) (job.Job, error) {
	now := r.createdAt.Time.Add(time.Duration(i-r.ids[i].Slot()) * time.Microsecond)
	row := jobRow{
		Job: job.Job{
			Tenant: r.tenants[0], Queue: r.queues[0], Task: r.tasks[0],
			Status: job.Running, CreatedAt: now, ScheduledAt: now, DeliveryCount: 1,
		},
		id: uuidOf(r.ids[i]), startedAt: timeOf(&now), payload: []byte(r.payloads[i]),
		priority: r.priorities.get(i), config: r.configs.get(i), idempotencyKey: r.keys.get(i),
	}
	if metadata := r.metadatas.get(i); metadata.Valid {
		row.metadata = []byte(metadata.String)
	}
	if extras := r.extras.get(i); extras.Valid {
		row.extras = []byte(extras.String)
	}
	return row.job()
}
