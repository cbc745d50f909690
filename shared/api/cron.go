package api

import (
	"cmp"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
	"github.com/queueflow/queueflow/shared/schedule"
	"github.com/queueflow/queueflow/shared/store"
)

type createCron struct {
	Name string `json:"name" doc:"Unique for the tenant."`
	schedule.Definition
}

type createdCron struct {
	CronID job.ID `json:"cron_id"`
}

func (a *API) createCron(c *call, in *createCron) (createdCron, error) {
	plan, err := in.Plan(c.Tenant, in.Name, a.DefaultQueue)
	if err != nil {
		return createdCron{}, err
	}
	created, err := a.store.CreateSchedule(c, plan)
	return createdCron{created.ID}, err
}

type cronQuery struct {
	pageQuery
	CreatedAfter  *job.Time `json:"created_after" doc:"Inclusive."`
	CreatedBefore *job.Time `json:"created_before" doc:"Exclusive."`
}

type cronPage struct {
	Crons []schedule.Cron `json:"crons"`
	PageInfo
}

func (a *API) listCrons(c *call, in *cronQuery) (cronPage, error) {
	paging, err := in.paging()
	if err != nil {
		return cronPage{}, err
	}
	page, err := a.store.Schedules(c, c.Tenant, job.Filter{CreatedAfter: in.CreatedAfter, CreatedBefore: in.CreatedBefore}, paging)
	out := cronPage{PageInfo: pageInfo(paging, page)}
	for i := range page.Items {
		out.Crons = append(out.Crons, page.Items[i].Show().Cron)
	}
	return out, err
}

// schedule reads the schedule that the path's id names, and the database's time.
func (a *API) schedule(c *call) (schedule.Schedule, time.Time, error) {
	id, err := c.id(store.ScheduleResource)
	if err != nil {
		return schedule.Schedule{}, time.Time{}, err
	}
	return a.store.Schedule(c, c.Tenant, id)
}

func (a *API) getCron(c *call, _ *none) (schedule.Cron, error) {
	found, _, err := a.schedule(c)
	return found.Show().Cron, err
}

type upcomingQuery struct {
	Count *int `json:"count" doc:"Default 5, clamped to 1..100."`
}

type upcomingRuns struct {
	Timezone string      `json:"timezone"`
	Times    []time.Time `json:"times" doc:"In UTC. Fewer than were asked for if the schedule runs out."`
}

func (a *API) previewCron(c *call, in *upcomingQuery) (upcomingRuns, error) {
	found, now, err := a.schedule(c)
	if err != nil {
		return upcomingRuns{}, err
	}
	times, err := found.Upcoming(now, clamp(in.Count, 5, 1, 100))
	return upcomingRuns{found.Timezone, times}, err
}

func (a *API) runCron(c *call, _ *none) (createdJob, error) {
	key, keyErr := c.idempotencyKey()
	id, err := c.id(store.ScheduleResource)
	if err = cmp.Or(keyErr, err); err != nil {
		return createdJob{}, err
	}
	result, err := a.store.RunSchedule(c, c.Tenant, id, key)
	c.markReplayed(result.Duplicate)
	return createdJob{result.ID}, err
}

func (a *API) pauseCron(c *call, _ *none) (none, error) {
	return c.act(store.ScheduleResource, a.store.PauseSchedule)
}

func (a *API) resumeCron(c *call, _ *none) (none, error) {
	return c.act(store.ScheduleResource, a.store.ResumeSchedule)
}

func (a *API) deleteCron(c *call, _ *none) (none, error) {
	return c.act(store.ScheduleResource, a.store.DeleteSchedule)
}

func (c *call) cronName() (string, error) {
	name := c.r.PathValue("name")
	return name, job.CheckName("name", name)
}

type putCron struct {
	Name string `json:"name,omitzero" doc:"If given, it must be the name in the path."`
	schedule.Definition
}

func (a *API) putCronByName(c *call, in *putCron) (schedule.FullCron, error) {
	plan, err := in.Plan(c.Tenant, c.r.PathValue("name"), a.DefaultQueue)
	if err != nil {
		return schedule.FullCron{}, err
	}
	if in.Name != "" && in.Name != plan.Name {
		return schedule.FullCron{}, fault.Invalidf("name differs from the name in the path; a schedule cannot be renamed")
	}
	saved, err := a.store.PutSchedule(c, plan)
	return saved.Show(), err
}

func (a *API) getCronByName(c *call, _ *none) (schedule.FullCron, error) {
	name, err := c.cronName()
	if err != nil {
		return schedule.FullCron{}, err
	}
	found, err := a.store.ScheduleNamed(c, c.Tenant, name)
	return found.Show(), err
}

func (a *API) deleteCronByName(c *call, _ *none) (none, error) {
	name, err := c.cronName()
	if err != nil {
		return none{}, err
	}
	return none{}, a.store.DeleteScheduleNamed(c, c.Tenant, name)
}
