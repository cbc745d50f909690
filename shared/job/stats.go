package job

// QueueStats describes one tenant's part of a queue.
type QueueStats struct {
	Queue         string `json:"queue"`
	Pending       int64  `json:"pending" doc:"Jobs that are due and waiting."`
	Scheduled     int64  `json:"scheduled" doc:"Jobs that are due later."`
	Running       int64  `json:"running"`
	OldestAgeSecs *int64 `json:"oldest_pending_age_secs,omitzero"`
	Paused        bool   `json:"paused"`
}

// Stats counts what is stored for a tenant, so retention lowers it.
type Stats struct {
	JobsCreated        int64 `json:"jobs_created"`
	JobsCompleted      int64 `json:"jobs_completed"`
	JobsFailed         int64 `json:"jobs_failed"`
	JobsRetried        int64 `json:"jobs_retried"`
	JobsDeadLettered   int64 `json:"jobs_dead_lettered"`
	WorkflowsCreated   int64 `json:"workflows_created"`
	WorkflowsCompleted int64 `json:"workflows_completed"`
	WorkflowsFailed    int64 `json:"workflows_failed"`
}
