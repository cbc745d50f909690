package wire

import (
	"net/http"
	"time"
)

// Access is what a tenant's token allows.
type Access string

func (a Access) known() bool { return oneOf(a, "read_write", "read_only") }

// The replies of the routes that describe the server and the caller.
type (
	Identity struct {
		Tenant string `json:"tenant"`
		Access Access `json:"access"`
	}
	TaskList struct {
		Tasks []string `json:"tasks"`
	}
	Health struct {
		Status    string    `json:"status"`
		Timestamp time.Time `json:"timestamp"`
		Version   string    `json:"version"`
	}
	Readiness struct {
		Status string `json:"status"`
	}
)

// WhoAmI reads what the server makes of the token.
func (c Client) WhoAmI() Reply[Identity] { return get[Identity](c, "/whoami") }

// Tasks lists the tasks that the server runs itself.
func (c Client) Tasks() Reply[TaskList] { return get[TaskList](c, "/tasks") }

// Health asks whether the server can reach its database.
func (c Client) Health() Reply[Health] {
	return call[Health](c, http.MethodGet, "/health", nil, http.StatusOK)
}

// Ready asks whether the server should be sent requests.
func (c Client) Ready() Reply[Readiness] {
	return call[Readiness](c, http.MethodGet, "/ready", nil, http.StatusOK)
}
