package job

import (
	"cmp"
	"time"

	"github.com/queueflow/queueflow/shared/fault"
)

// CreateJob is a request for one job.
type CreateJob struct {
	Task           string       `json:"task_name"`
	Payload        Object       `json:"payload,omitzero"`
	Config         ConfigInput  `json:"config,omitzero"`
	RunAt          *Time        `json:"run_at,omitzero"`
	IdempotencyKey string       `json:"idempotency_key,omitzero" doc:"A repeat gets the first job's id, for as long as that job is stored."`
	Metadata       Object       `json:"metadata,omitzero"`
	Tags           List[string] `json:"tags,omitzero" maxItems:"20"`
	Dedupe         *Dedupe      `json:"dedupe,omitzero"`
	Traceparent    string       `json:"traceparent,omitzero" doc:"The W3C trace that the job belongs to. Default: that of the request's header."`
}

// Draft is a checked job that is ready to be stored.
type Draft struct {
	Tenant, Queue, Task string
	Payload, Metadata   Object
	Settings            Settings
	Priority            int32
	RunAt               *time.Time
	IdempotencyKey      string
	Extras              Extras
	Step                *StepLink
}

// Draft checks the request and fills in what it leaves out.
func (c *CreateJob) Draft(tenant, defaultQueue string) (Draft, error) {
	payload, payloadErr := CleanObject("payload", c.Payload, MaxObjectBytes)
	metadata, metadataErr := CleanMetadata("metadata", c.Metadata)
	settings, configErr := c.Config.Clean()
	key, keyErr := CleanIdempotencyKey("idempotency_key", c.IdempotencyKey)
	tags, tagsErr := CleanTags(c.Tags)
	draft := Draft{
		Tenant: tenant, Queue: *cmp.Or(c.Config.Queue, &defaultQueue), Task: c.Task,
		Payload: payload, Metadata: metadata, Settings: settings, Priority: c.Config.Priority,
		RunAt: c.RunAt.Std(), IdempotencyKey: key, Extras: Extras{Controls: c.Config.Controls, Tags: tags, Dedupe: c.Dedupe, Traceparent: c.Traceparent},
	}
	return draft, cmp.Or(CheckName("task_name", c.Task), payloadErr, metadataErr, configErr, keyErr, tagsErr,
		c.Dedupe.clean(c.RunAt), c.checkStartBy(), CheckTraceparent(c.Traceparent))
}

func (c *CreateJob) checkStartBy() error {
	if startBy := c.Config.StartBy.Std(); startBy != nil && c.RunAt != nil && !startBy.After(*c.RunAt.Std()) {
		return fault.Invalidf("config.start_by must be after run_at")
	}
	return nil
}
