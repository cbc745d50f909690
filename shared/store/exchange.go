package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// Exchange applies cleaned reports and makes a claim, in one commit. A claim that waits
// takes no reports; when ctx ends, so does the wait, with no jobs and no error.
func (s *Store) Exchange(ctx context.Context, reports []*job.Report, claim Claim) ([]Verdict, []job.Lease, error) {
	if claim.MaxJobs == 0 && !claim.Wait && !claim.Resend {
		verdicts, err := s.Report(ctx, reports)
		return verdicts, nil, err
	}
	c, st := &claiming{Claim: claim}, newSettlement(reports)
	if len(reports) > 0 || claim.Resend {
		ctx = urgent(ctx)
	}
	var err error
	if claim.Wait {
		err = s.await(ctx, c)
	} else {
		err = s.exchange(ctx, st, c)
	}
	if err == nil {
		err = s.addContexts(ctx, eachLeased(c.leases))
	}
	return st.verdicts, c.leases, err
}

func (s *Store) exchange(ctx context.Context, st *settlement, c *claiming) error {
	err := s.transact(ctx, func(t *tx) error {
		err := s.applyReports(t, st)
		s.queueClaim(t.Batch, c)
		return err
	})
	if err != nil {
		c.leases = nil
		return err
	}
	if s.claimed(c) {
		err = s.try(ctx, c)
	}
	if err == nil {
		err = s.explainRefusals(ctx, st)
	}
	return err
}

// try claims once.
func (s *Store) try(ctx context.Context, c *claiming) error {
	for {
		if err := s.run(ctx, func(b *pgx.Batch) { s.queueClaim(b, c) }); err != nil {
			c.leases = nil
			return err
		}
		if !s.claimed(c) {
			return nil
		}
	}
}

// await claims until it has jobs or its time is up.
func (s *Store) await(ctx context.Context, c *claiming) (err error) {
	w := s.waitlists.join(c)
	defer s.waitlists.leave(w)

	err = s.try(context.WithoutCancel(ctx), c)
	for err == nil && len(c.leases) == 0 && !c.over {
		var lent bool
		if lent, err = s.waitlists.rest(ctx, w); ctx.Err() != nil {
			break
		}
		if !lent {
			err = s.try(context.WithoutCancel(ctx), c)
		}
	}
	return err
}
