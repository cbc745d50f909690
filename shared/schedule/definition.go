package schedule

import (
	"cmp"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// Definition is a schedule as requests spell it: when to fire, and the job to create.
type Definition struct {
	Expr     string  `json:"cron_expr" doc:"A crontab line, a shorthand such as @daily, or an interval such as @every 90s."`
	Timezone string  `json:"timezone,omitzero" doc:"An IANA name. Default UTC."`
	Queue    *string `json:"queue,omitzero" doc:"Another name for config.queue."`
	job.CreateJob
}

// Plan is a checked definition.
type Plan struct {
	Tenant, Name string

	expr, defaultQueue string
	timing             Timing
	job                job.Object
}

// Plan checks the definition and fills in what it leaves out.
func (d *Definition) Plan(tenant, name, defaultQueue string) (*Plan, error) {
	timing, timingErr := ParseTiming(d.Expr, cmp.Or(d.Timezone, "UTC"))
	template, jobErr := d.template()
	if jobErr == nil {
		_, jobErr = template.Draft(tenant, defaultQueue)
	}
	if err := cmp.Or(job.CheckPathName("name", name), timingErr, jobErr); err != nil {
		return nil, err
	}
	return &Plan{
		Tenant: tenant, Name: name, expr: d.Expr, defaultQueue: defaultQueue, timing: timing,
		job: job.Encode(&template),
	}, nil
}

// template is the request that each firing makes.
func (d *Definition) template() (job.CreateJob, error) {
	template := d.CreateJob
	switch {
	case d.RunAt != nil:
		return template, fault.Invalidf("run_at does not apply to a schedule, whose times come from cron_expr")
	case d.Config.StartBy != nil:
		return template, fault.Invalidf("config.start_by does not apply to a schedule: it would cancel every job after that time")
	case d.IdempotencyKey != "":
		return template, fault.Invalidf("idempotency_key does not apply to a schedule, which gives each job a key of its own")
	case d.Traceparent != "":
		return template, fault.Invalidf("traceparent does not apply to a schedule: it would put every job in one trace")
	case d.Queue == nil:
		return template, nil
	case d.Config.Queue != nil && *d.Config.Queue != *d.Queue:
		return template, fault.Invalidf("queue and config.queue differ; give only one")
	}
	template.Config.Queue = d.Queue
	return template, job.CheckQueue("queue", *d.Queue)
}
