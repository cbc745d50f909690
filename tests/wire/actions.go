package wire

import (
	"fmt"
	"net/http"
	"time"
)

// The replies of the routes that group and delete.
type (
	LetterGroups struct {
		Groups  []LetterGroup `json:"groups"`
		HasMore bool          `json:"has_more"`
	}
	LetterGroup struct {
		TaskName     string    `json:"task_name"`
		ErrorMessage string    `json:"error_message"`
		Count        int       `json:"count"`
		OldestAt     time.Time `json:"oldest_at"`
		NewestAt     time.Time `json:"newest_at"`
	}
	DeleteCount struct {
		Deleted int `json:"deleted"`
	}
)

// LetterGroups counts dead letters by task and error; query is as for [Client.Jobs].
func (c Client) LetterGroups(query string) Reply[LetterGroups] {
	return get[LetterGroups](c, "/dlq/groups?"+query)
}

// Promote makes a waiting job due now.
func (c Client) Promote(id string) Reply[None] {
	return post[None](c, jobPath(id)+"/promote", nil, http.StatusNoContent)
}

// Delete removes a finished job.
func (c Client) Delete(id string) Reply[None] { return c.remove(jobPath(id)) }

// DeleteMany removes the finished jobs that match filter.
func (c Client) DeleteMany(filter M) Reply[DeleteCount] {
	return post[DeleteCount](c, "/jobs/delete", filter, http.StatusOK)
}

// DeleteLetter removes a dead letter and its job.
func (c Client) DeleteLetter(id int64) Reply[None] { return c.remove(fmt.Sprint("/dlq/", id)) }

// DeleteWorkflow removes an ended workflow.
func (c Client) DeleteWorkflow(id string) Reply[None] { return c.remove(workflowPath(id)) }

func (c Client) remove(path string) Reply[None] {
	return call[None](c, http.MethodDelete, Prefix+path, nil, http.StatusNoContent)
}
