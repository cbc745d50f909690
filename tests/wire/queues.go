package wire

import (
	"net/http"
	"net/url"
)

// The replies of the queue routes.
type (
	QueueList struct {
		Queues []QueueStats `json:"queues"`
	}
	QueueStats struct {
		Queue                string `json:"queue"`
		Pending              int    `json:"pending"`
		Scheduled            int    `json:"scheduled"`
		Running              int    `json:"running"`
		OldestPendingAgeSecs *int   `json:"oldest_pending_age_secs,omitempty"`
		Paused               bool   `json:"paused"`
	}
	PauseState struct {
		Queue   string `json:"queue"`
		Paused  bool   `json:"paused"`
		Running int    `json:"running"`
		Pending int    `json:"pending"`
	}
	Stats struct {
		JobsCreated        int `json:"jobs_created"`
		JobsCompleted      int `json:"jobs_completed"`
		JobsFailed         int `json:"jobs_failed"`
		JobsRetried        int `json:"jobs_retried"`
		JobsDeadLettered   int `json:"jobs_dead_lettered"`
		WorkflowsCreated   int `json:"workflows_created"`
		WorkflowsCompleted int `json:"workflows_completed"`
		WorkflowsFailed    int `json:"workflows_failed"`
	}
)

// Queues lists the tenant's queues.
func (c Client) Queues() Reply[QueueList] { return get[QueueList](c, "/queues") }

// Pause stops claims of the tenant's jobs on a queue.
func (c Client) Pause(queue string) Reply[PauseState] {
	return post[PauseState](c, queuePath(queue)+"/pause", nil, http.StatusOK)
}

// Resume undoes [Client.Pause].
func (c Client) Resume(queue string) Reply[PauseState] {
	return post[PauseState](c, queuePath(queue)+"/resume", nil, http.StatusOK)
}

// Stats reads the tenant's totals.
func (c Client) Stats() Reply[Stats] { return get[Stats](c, "/stats") }

func queuePath(queue string) string { return "/queues/" + url.PathEscape(queue) }
