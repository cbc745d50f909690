package wire

import (
	"fmt"
	"net/http"
	"time"
)

// DeadLetter records a job that failed for good.
type DeadLetter struct {
	ID           int64     `json:"id"`
	JobID        string    `json:"job_id"`
	QueueName    string    `json:"queue_name,omitempty"`
	TaskName     string    `json:"task_name,omitempty"`
	Reason       string    `json:"reason"`
	ErrorMessage string    `json:"error_message,omitempty"`
	TenantID     string    `json:"tenant_id,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	ReplayedAt   time.Time `json:"replayed_at,omitempty"`
	ReplayJobID  string    `json:"replay_job_id,omitempty"`
}

// The replies of the dead-letter routes.
type (
	DeadLetterPage struct {
		Page
		DeadLetters []DeadLetter `json:"dead_letters"`
	}
	Replays struct {
		Results  []Replay `json:"results"`
		Replayed int      `json:"replayed"`
	}
	Replay struct {
		DeadLetterID int64  `json:"dead_letter_id"`
		JobID        string `json:"job_id,omitempty"`
		Error        string `json:"error,omitempty"`
	}
)

// DeadLetter reads one dead letter.
func (c Client) DeadLetter(id int64) Reply[DeadLetter] {
	return get[DeadLetter](c, fmt.Sprintf("/dlq/%d", id))
}

// DeadLetters lists dead letters; query is as for [Client.Jobs].
func (c Client) DeadLetters(query string) Reply[DeadLetterPage] {
	return get[DeadLetterPage](c, "/dlq?"+query)
}

// Replay makes a new job from a dead letter.
func (c Client) Replay(id int64) Reply[Created] {
	return post[Created](c, fmt.Sprintf("/dlq/%d/replay", id), nil, http.StatusCreated)
}

// ReplayMany replays the dead letters that match filter.
func (c Client) ReplayMany(filter M) Reply[Replays] {
	return post[Replays](c, "/dlq/replay", filter, http.StatusOK)
}
