package dashboard

import "strings"

// Route is a page, if its method is GET, or else an action.
type Route struct {
	Method, Path string // as an http.ServeMux pattern has them
	Public       bool   // it needs no token

	handle func(*visit) error
}

// Routes is the whole dashboard.
func Routes() []Route {
	return []Route{
		public("GET /assets/{file}", (*visit).asset),
		public("GET /sign-in", (*visit).signInForm),
		public("POST /sign-in", (*visit).signIn),
		public("POST /sign-out", (*visit).signOut),

		tenant("GET /{$}", (*visit).overview),
		tenant("GET /find", (*visit).find),

		tenant("GET /queues", (*visit).queues),
		tenant("GET /queues/{queue}", (*visit).queue),
		tenant("POST /queues/{queue}/pause", (*visit).pauseQueue),
		tenant("POST /queues/{queue}/resume", relayed("POST /queues/{queue}/resume", "The queue is resumed.", stay)),
		tenant("POST /queues/{queue}/limits", (*visit).setLimits),

		tenant("GET /jobs", (*visit).jobs),
		tenant("GET /jobs/new", (*visit).newJob),
		tenant("GET /jobs/{id}", (*visit).job),
		tenant("GET /jobs/{id}/json", asJSON("/jobs/{id}")),
		tenant("POST /jobs", (*visit).createJob),
		tenant("POST /jobs/cancel", bulk("/jobs/cancel", "Cancelled")),
		tenant("POST /jobs/delete", bulk("/jobs/delete", "Deleted")),
		tenant("POST /jobs/{id}/cancel", relayed("POST /jobs/{id}/cancel", "The job is cancelled.", stay)),
		tenant("POST /jobs/{id}/promote", relayed("POST /jobs/{id}/promote", "The job is due now.", stay)),
		tenant("POST /jobs/{id}/delete", relayed("DELETE /jobs/{id}", "The job is deleted.", "/ui/jobs")),

		tenant("GET /dead-letters", (*visit).deadLetters),
		tenant("POST /dead-letters/replay", (*visit).replayMatching),
		tenant("POST /dead-letters/{id}/replay", spawning("POST /dlq/{id}/replay", "Replayed as this job.")),
		tenant("POST /dead-letters/{id}/delete", relayed("DELETE /dlq/{id}", "The dead letter is deleted.", "/ui/dead-letters")),

		tenant("GET /workflows", (*visit).workflows),
		tenant("GET /workflows/{id}", (*visit).workflow),
		tenant("GET /workflows/{id}/json", asJSON("/workflows/{id}")),
		tenant("POST /workflows/{id}/signal", (*visit).signalWorkflow),
		tenant("POST /workflows/{id}/cancel", relayed("POST /workflows/{id}/cancel", "The workflow is cancelled.", stay)),
		tenant("POST /workflows/{id}/retry", relayed("POST /workflows/{id}/retry", "The workflow is running again.", stay)),
		tenant("POST /workflows/{id}/delete", relayed("DELETE /workflows/{id}", "The workflow is deleted.", "/ui/workflows")),

		tenant("GET /schedules", (*visit).schedules),
		tenant("GET /schedules/{id}", (*visit).schedule),
		tenant("POST /schedules/{id}/run", spawning("POST /cron/{id}/run", "The schedule created this job.")),
		tenant("POST /schedules/{id}/pause", relayed("POST /cron/{id}/pause", "The schedule is paused.", stay)),
		tenant("POST /schedules/{id}/resume", relayed("POST /cron/{id}/resume", "The schedule is resumed.", stay)),
		tenant("POST /schedules/{id}/delete", relayed("DELETE /cron/{id}", "The schedule is deleted.", "/ui/schedules")),
	}
}

func tenant(pattern string, handle func(*visit) error) Route {
	method, path, _ := strings.Cut(pattern, " ")
	return Route{Method: method, Path: root + path, handle: handle}
}

func public(pattern string, handle func(*visit) error) Route {
	route := tenant(pattern, handle)
	route.Public = true
	return route
}
