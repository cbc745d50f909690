package api

import (
	"cmp"
	"strconv"
	"time"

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
	return a.store.DeadLetter(c, c.Tenant, id)
}

type deadLetterQuery struct {
	pageQuery
	job.LetterFilter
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
	page, err := a.store.DeadLetters(c, c.Tenant, in.LetterFilter, in.Replayed, paging)
	return deadLetterPage{page.Items, pageInfo(paging, page)}, err
}

type groupQuery struct {
	job.LetterFilter
	Replayed bool `json:"replayed" doc:"Count the replayed letters instead of the others."`
	Limit    *int `json:"limit" doc:"Default 100, clamped to 1..1000."`
}

type deadLetterGroups struct {
	Groups  []job.LetterGroup `json:"groups" doc:"Largest first."`
	HasMore bool              `json:"has_more" doc:"There are more groups, or letters older than the 50,000 that were looked at."`
}

func (a *API) groupDeadLetters(c *call, in *groupQuery) (deadLetterGroups, error) {
	if err := in.Check(); err != nil {
		return deadLetterGroups{}, err
	}
	groups, more, err := a.store.DeadLetterGroups(c, c.Tenant, in.LetterFilter, in.Replayed, clamp(in.Limit, 100, 1, 1000))
	return deadLetterGroups{groups, more}, err
}

func (a *API) replayDeadLetter(c *call, _ *none) (createdJob, error) {
	id, err := c.deadLetterID()
	if err != nil {
		return createdJob{}, err
	}
	jobID, err := a.store.Replay(c, c.Tenant, id)
	return createdJob{jobID}, err
}

type replayDeadLetters struct {
	Bulk
	job.Cause
	SpreadSecs float64 `json:"spread_secs,omitzero" doc:"The new jobs fall due at even intervals over this time, the first at once."`
}

type replayedDeadLetters struct {
	Results  []replayResult `json:"results"`
	Replayed int            `json:"replayed" doc:"Less than the limit only when no more match."`
}

type replayResult struct {
	DeadLetterID int64  `json:"dead_letter_id"`
	JobID        job.ID `json:"job_id"`
}

func (a *API) replayDeadLetters(c *call, in *replayDeadLetters) (replayedDeadLetters, error) {
	filter := job.LetterFilter{Filter: in.Filter, Cause: in.Cause}
	if err := cmp.Or(filter.Check(), job.CheckRange("spread_secs", &in.SpreadSecs, 0, job.MaxDelaySecs)); err != nil {
		return replayedDeadLetters{}, err
	}
	spread := time.Duration(in.SpreadSecs * float64(time.Second))
	replayed, err := a.store.ReplayMatching(c, c.Tenant, filter, a.bulkLimit(&in.Bulk), spread)
	out := replayedDeadLetters{Replayed: len(replayed)}
	for _, r := range replayed {
		out.Results = append(out.Results, replayResult(r))
	}
	return out, err
}

func (a *API) deleteDeadLetter(c *call, _ *none) (none, error) {
	id, err := c.deadLetterID()
	if err != nil {
		return none{}, err
	}
	return none{}, a.store.DeleteDeadLetter(c, c.Tenant, id)
}
