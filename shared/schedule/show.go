package schedule

import (
	"time"

	"github.com/queueflow/queueflow/shared/job"
)

// Cron is a schedule as the API shows it. Clients reject fields that they do not know, so anything
// new goes in FullCron.
type Cron struct {
	ID             job.ID      `json:"id"`
	Name           string      `json:"name"`
	Expr           string      `json:"cron_expr" doc:"As it was sent."`
	Task           string      `json:"task_name"`
	Payload        job.Object  `json:"payload"`
	Config         *job.Config `json:"config,omitzero"`
	Queue          *string     `json:"queue_name,omitzero"`
	Tenant         string      `json:"tenant_id,omitzero"`
	Enabled        bool        `json:"enabled" doc:"False when paused, or when no occurrence is left."`
	NextRunAt      time.Time   `json:"next_run_at"`
	LastEnqueuedAt *time.Time  `json:"last_enqueued_at,omitzero"`
	CreatedAt      time.Time   `json:"created_at"`
}

// FullCron is a schedule with all of its definition.
type FullCron struct {
	Cron
	Timezone string     `json:"timezone"`
	Metadata job.Object `json:"metadata" doc:"As a job shows it, with tags and the like under queueflow."`
}

// Show gives the schedule its public shape.
func (s *Schedule) Show() FullCron {
	// One whose job is damaged must still be listed, or nobody could delete it.
	template, _ := s.template()
	draft, _ := template.Draft(s.Tenant, s.DefaultQueue)
	shown := FullCron{
		Cron: Cron{
			ID: s.ID, Name: s.Name, Expr: s.Expr, Task: template.Task, Payload: orEmpty(draft.Payload), Queue: template.Config.Queue,
			Tenant: s.Tenant, Enabled: s.enabled(), NextRunAt: s.NextRunAt, LastEnqueuedAt: s.LastEnqueuedAt, CreatedAt: s.CreatedAt,
		},
		Timezone: s.Timezone, Metadata: job.WithExtras(orEmpty(draft.Metadata), job.Encode(&draft.Extras)),
	}
	if template.Config != (job.ConfigInput{Queue: template.Config.Queue}) {
		shown.Config = new(template.Config.Full())
	}
	return shown
}

func orEmpty(object job.Object) job.Object {
	if object == nil {
		return job.Empty
	}
	return object
}
