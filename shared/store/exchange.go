package store

import (
	"context"
	"time"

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

func (s *Store) exchange(ctx context.Context, st *settlement, c *claiming) (err error) {
	x := &exchanging{settlement: st, claiming: c}
	if x.isSmall() {
		err = s.exchanges.do(ctx, x)
	} else {
		err = s.commitExchanges(ctx, patient, []*exchanging{x})
	}
	if err == nil && x.again {
		err = s.try(ctx, c)
	}
	if err == nil {
		err = s.explainRefusals(ctx, st)
	}
	return err
}

// exchanging is an exchange in progress.
type exchanging struct {
	*settlement
	*claiming
	again bool // it got no jobs, but a try of its own may
}

// commitExchanges applies the reports, and makes the claims as one.
func (s *Store) commitExchanges(ctx context.Context, lockWait time.Duration, exchanges []*exchanging) error {
	settlements := make([]*settlement, len(exchanges))
	for i, x := range exchanges {
		settlements[i] = x.settlement
	}
	c := jointClaim(exchanges)
	if err := s.transactWaiting(ctx, lockWait, func(t *tx) error {
		err := s.applyReports(t, settlements...)
		s.queueClaim(t.Batch, c)
		return err
	}); err != nil {
		return err
	}
	// A joint claim falls short when the others' jobs fill its reply, and takes nothing if one of them is closed.
	again := s.claimed(c) || len(exchanges) > 1 && (len(c.leases) > 0 || c.over)
	c.deal(exchanges)
	for _, x := range exchanges {
		x.again = again && len(x.leases) == 0
	}
	return nil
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
