package api

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/store"
)

const (
	maxLeaseJobs    = 100
	maxExchangeJobs = 1000
)

// Terms are how long a claim waits and how long its leases last.
type Terms struct {
	LeaseSecs *int `json:"lease_secs,omitzero" doc:"Default 30, clamped to 1..3600."`
	WaitSecs  *int `json:"wait_secs,omitzero" doc:"Default 0, clamped to 0..30."`
}

type leaseRequest struct {
	MaxJobs *int `json:"max_jobs,omitzero" doc:"Default 1, clamped to 1..100."`
	Terms
}

type leaseReply struct {
	Jobs []job.Lease `json:"jobs"`
}

func (a *API) lease(c *call, in *leaseRequest) (leaseReply, error) {
	_, leases, err := a.claim(c, nil, in.Terms, store.Claim{MaxJobs: clamp(in.MaxJobs, 1, 1, maxLeaseJobs), Singly: true})
	return leaseReply{leases}, err
}

type exchangeRequest struct {
	Reports job.List[alone[job.Report]] `json:"reports,omitzero" maxItems:"1000"`
	MaxJobs *int                        `json:"max_jobs,omitzero" doc:"Default 0, clamped to 0..1000."`
	Terms
	ClaimID string `json:"claim_id,omitzero" doc:"A new random name for this claim, by which its leases can be recovered."`
	Resend  bool   `json:"resend,omitzero" doc:"Return the leases that claim_id still holds, and let it take no more."`
}

type exchangeReply struct {
	Reports []reportResult `json:"reports"`
	Jobs    []job.Lease    `json:"jobs"`
}

type reportResult struct {
	JobID  string     `json:"job_id"`
	Code   int        `json:"code" doc:"The status that the route for one job would give."`
	Status job.Status `json:"status,omitzero" enum:"running,cancelled"`
	Error  string     `json:"error,omitzero"`
}

func (in *exchangeRequest) check() error {
	if len(in.Reports) > maxExchangeJobs {
		return fault.Invalidf("reports holds %d reports; the limit is %d", len(in.Reports), maxExchangeJobs)
	}
	if in.ClaimID != "" || in.Resend {
		return job.CheckName("claim_id", in.ClaimID)
	}
	return nil
}

func (a *API) exchange(c *call, in *exchangeRequest) (exchangeReply, error) {
	if err := in.check(); err != nil {
		return exchangeReply{}, err
	}
	if err := a.vet(c, in.Reports); err != nil {
		return exchangeReply{}, err
	}
	reports := make([]*job.Report, 0, len(in.Reports))
	for i := range in.Reports {
		if item := &in.Reports[i]; item.err == nil {
			reports = append(reports, &item.value)
		}
	}
	if len(in.Reports) > 0 || in.Resend {
		in.WaitSecs = nil
	}
	verdicts, leases, err := a.claim(c, reports, in.Terms,
		store.Claim{MaxJobs: clamp(in.MaxJobs, 0, 0, maxExchangeJobs), ID: in.ClaimID, Resend: in.Resend})
	if err != nil {
		return exchangeReply{}, err
	}

	results := make([]reportResult, len(in.Reports))
	for i := range in.Reports {
		verdict := store.Verdict{Err: in.Reports[i].err}
		if verdict.Err == nil {
			verdict, verdicts = verdicts[0], verdicts[1:]
		}
		results[i] = resultOf(in.Reports[i].value.JobID, verdict)
	}
	return exchangeReply{results, leases}, nil
}

func resultOf(jobID string, verdict store.Verdict) reportResult {
	result := reportResult{JobID: jobID, Code: http.StatusNoContent, Status: verdict.Status}
	if verdict.Err != nil {
		result.Code, result.Error = statuses[fault.KindOf(verdict.Err)], verdict.Err.Error()
	} else if verdict.Status != "" {
		result.Code = http.StatusOK
	}
	return result
}

// claim completes a store.Claim from the path and the terms, and makes it along with the reports.
func (a *API) claim(c *call, reports []*job.Report, terms Terms, claim store.Claim) (_ []store.Verdict, _ []job.Lease, err error) {
	if claim.Queue, err = c.queue(); err != nil {
		return nil, nil, err
	}
	claim.LeaseSecs = clamp(terms.LeaseSecs, 30, 1, job.MaxLeaseSecs)
	ctx := c.Context
	wait := a.waitFor(terms.WaitSecs, 0)
	if claim.Wait = wait > 0; claim.Wait {
		var cancel context.CancelFunc
		if ctx, cancel, err = a.waitContext(c, wait); err != nil {
			return nil, nil, err
		}
		defer cancel()
	}
	verdicts, leases, err := a.store.Exchange(ctx, reports, claim)
	switch {
	case c.ReserveReply(weight(leases)) != nil:
		a.handBack(context.WithoutCancel(c), leases)
		if leases = nil; len(reports) == 0 {
			err = errTooManyReplies
		}
	case (c.Err() != nil || err != nil) && claim.ID == "":
		// A worker that named its claim comes back for the leases by itself.
		a.handBack(context.WithoutCancel(c), leases)
	}
	return verdicts, leases, err
}

// weight is about how many bytes the leases take in a reply.
func weight(leases []job.Lease) (bytes int) {
	for i := range leases {
		bytes += 600 + len(leases[i].Job.Payload) + len(leases[i].Job.Metadata)
	}
	return bytes
}

// handBack releases jobs that were claimed for a caller who will not get them.
func (a *API) handBack(ctx context.Context, leases []job.Lease) {
	reports := make([]*job.Report, len(leases))
	for i := range leases {
		reports[i] = &job.Report{JobID: leases[i].Job.ID.String(), LeaseToken: leases[i].Token.String(), Action: job.Release}
	}
	if _, err := a.store.Report(ctx, reports); err != nil {
		slog.Warn("cannot hand back the jobs of a dropped poll; their leases will expire", "error", err)
	}
}
