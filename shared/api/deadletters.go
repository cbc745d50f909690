package api

import (
	"cmp"
	"strconv"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

func (c *call) deadLetterID() (int64, error) {
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, fault.Invalidf("id must be a dead letter's number")
	}
	return id, nil
}

func (a *API) getDeadLetter(c *call, _ *none) (job.DeadLetter, error) {
	id, err := c.deadLetterID()
	if err != nil {
		return job.DeadLetter{}, err
	}
	return a.store.DeadLetter(c, c.tenant, id)
}

type deadLetterQuery struct {
	pageQuery
	job.Filter
	Replayed *bool `json:"replayed"`
}

type deadLetterPage struct {
	DeadLetters []job.DeadLetter `json:"dead_letters"`
	PageInfo
}

func (a *API) listDeadLetters(c *call, in *deadLetterQuery) (deadLetterPage, error) {
	paging, err := in.paging()
	if err = cmp.Or(err, in.Check()); err != nil {
		return deadLetterPage{}, err
	}
	page, err := a.store.DeadLetters(c, c.tenant, in.Filter, in.Replayed, paging)
	return deadLetterPage{page.Items, pageInfo(paging, page)}, err
}

func (a *API) replayDeadLetter(c *call, _ *none) (createdJob, error) {
	id, err := c.deadLetterID()
	if err != nil {
		return createdJob{}, err
	}
	jobID, err := a.store.Replay(c, c.tenant, id)
	return createdJob{jobID}, err
}

type replayedDeadLetters struct {
	Results  []replayResult `json:"results"`
	Replayed int            `json:"replayed" doc:"Less than the limit only when no more match."`
}

type replayResult struct {
	DeadLetterID int64  `json:"dead_letter_id"`
	JobID        job.ID `json:"job_id"`
}

func (a *API) replayDeadLetters(c *call, in *Bulk) (replayedDeadLetters, error) {
	limit, err := a.bulkLimit(in)
	if err != nil {
		return replayedDeadLetters{}, err
	}
	replayed, err := a.store.ReplayMatching(c, c.tenant, in.Filter, limit)
	out := replayedDeadLetters{Replayed: len(replayed)}
	for _, r := range replayed {
		out.Results = append(out.Results, replayResult(r))
	}
	return out, err
}
