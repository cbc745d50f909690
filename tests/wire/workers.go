package wire

import (
	"maps"
	"net/http"
)

// Lease is a job in a worker's hands.
type Lease struct {
	Job   Job    `json:"job"`
	Token string `json:"lease_token"`
}

// Leases are the jobs of one reply, in claim order.
type Leases []Lease

// The replies of the worker routes.
type (
	Leased struct {
		Jobs Leases `json:"jobs"`
	}
	Beat struct {
		Status Status `json:"status"`
	}
	Exchanged struct {
		Reports []Receipt `json:"reports"`
		Jobs    Leases    `json:"jobs"`
	}
	Receipt struct {
		JobID  string `json:"job_id"`
		Code   int    `json:"code"`
		Status Status `json:"status,omitempty"`
		Error  string `json:"error,omitempty"`
	}
)

// Report returns an exchange report on l, with any further fields.
func (l Lease) Report(action string, fields ...M) M {
	return merge(M{"job_id": l.Job.ID, "lease_token": l.Token, "action": action}, fields...)
}

// Reports returns the same report on every lease.
func (ls Leases) Reports(action string, fields ...M) []M {
	return Map(ls, func(l Lease) M { return l.Report(action, fields...) })
}

// IDs returns the ids of the leased jobs, in order.
func (ls Leases) IDs() []string { return Map(ls, func(l Lease) string { return l.Job.ID }) }

// Codes returns the code that each report got, in order.
func (e Exchanged) Codes() []int { return Map(e.Reports, func(r Receipt) int { return r.Code }) }

// Lease claims jobs from a queue.
func (c Client) Lease(queue string, request M) Reply[Leased] {
	return post[Leased](c, queuePath(queue)+"/lease", request, http.StatusOK)
}

// Exchange reports on jobs and claims more in one call.
func (c Client) Exchange(queue string, request M) Reply[Exchanged] {
	return post[Exchanged](c, queuePath(queue)+"/exchange", request, http.StatusOK)
}

// Heartbeat makes the lease end secs from now, and sends any further fields.
func (c Client) Heartbeat(l Lease, secs int, fields ...M) Reply[Beat] {
	return report[Beat](c, l, "heartbeat", http.StatusOK, merge(M{"extend_secs": secs}, fields...))
}

// Complete reports success, with any further fields. A nil result is sent as
// null, which means none.
func (c Client) Complete(l Lease, result any, fields ...M) Reply[None] {
	return report[None](c, l, "complete", http.StatusNoContent, merge(M{"result": result}, fields...))
}

// Fail reports failure, with any further fields.
func (c Client) Fail(l Lease, message any, fields ...M) Reply[None] {
	return report[None](c, l, "fail", http.StatusNoContent, merge(M{"error": message}, fields...))
}

func report[T any](c Client, l Lease, action string, success int, fields M) Reply[T] {
	return post[T](c, jobPath(l.Job.ID)+"/"+action, merge(M{"lease_token": l.Token}, fields), success)
}

func merge(into M, from ...M) M {
	for _, fields := range from {
		maps.Copy(into, fields)
	}
	return into
}
