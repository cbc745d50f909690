package api

import (
	"net/http"
)

// routes is the whole API. The mux, the access checks and the OpenAPI document are all made from it.
func (a *API) routes() []*route {
	const created = http.StatusCreated
	return []*route{
		tenant("POST /jobs", "createJob", "Create a job", a.createJob).answers(created).idempotent(),
		tenant("POST /jobs/batch", "createBatch", "Create jobs, all or none", a.createBatch).answers(created).idempotent(),
		tenant("POST /jobs/each", "createEach", "Create jobs, each on its own", a.createEach),
		tenant("GET /jobs", "listJobs", "List jobs", a.listJobs),
		tenant("GET /jobs/{id}", "getJob", "Get a job", a.getJob),
		tenant("GET /jobs/{id}/attempts", "listAttempts", "List a job's deliveries", a.listAttempts),
		tenant("GET /jobs/{id}/explain", "explainJob", "Say why a job is not running", a.explainJob),
		tenant("GET /jobs/{id}/wait", "waitForJob", "Wait for a job to finish", a.waitForJob),
		tenant("GET /jobs/{id}/events", "watchJob", "Stream a job's changes of status", a.watchJob),
		tenant("POST /jobs/{id}/cancel", "cancelJob", "Cancel a job", a.cancelJob),
		tenant("POST /jobs/cancel", "cancelJobs", "Cancel the oldest jobs that match", a.cancelJobs),
		tenant("POST /jobs/{id}/promote", "promoteJob", "Make a waiting job due now", a.promoteJob),
		tenant("DELETE /jobs/{id}", "deleteJob", "Delete a finished job", a.deleteJob),
		tenant("POST /jobs/delete", "deleteJobs", "Delete the oldest finished jobs that match", a.deleteJobs),

		worker("POST /queues/{queue}/exchange", "exchange", "Report on jobs and lease more", a.exchange),
		worker("POST /queues/{queue}/lease", "lease", "Lease jobs", a.lease),
		worker("POST /jobs/{id}/heartbeat", "heartbeat", "Extend a lease", a.heartbeat),
		worker("POST /jobs/{id}/complete", "complete", "Complete a leased job", a.complete),
		worker("POST /jobs/{id}/fail", "fail", "Fail a leased job", a.fail),

		tenant("POST /workflows", "createWorkflow", "Create and start a workflow", a.createWorkflow).answers(created).idempotent(),
		tenant("POST /workflows/each", "createEachWorkflow", "Create and start workflows, each on its own", a.createEachWorkflow),
		tenant("GET /workflows", "listWorkflows", "List workflows", a.listWorkflows),
		tenant("GET /workflows/{id}", "getWorkflow", "Get a workflow", a.getWorkflow),
		tenant("DELETE /workflows/{id}", "deleteWorkflow", "Delete an ended workflow and its jobs", a.deleteWorkflow),
		tenant("GET /workflows/{id}/steps", "listSteps", "Get the state of a workflow's steps", a.listSteps),
		tenant("GET /workflows/{id}/diagram", "drawWorkflow", "Draw a workflow in Mermaid", a.drawWorkflow),
		tenant("GET /workflows/{id}/events", "watchWorkflow", "Stream a workflow's progress", a.watchWorkflow),
		tenant("POST /workflows/{id}/cancel", "cancelWorkflow", "Cancel a workflow", a.cancelWorkflow),
		tenant("POST /workflows/{id}/retry", "retryWorkflow", "Run a workflow's unsuccessful steps again", a.retryWorkflow),
		tenant("POST /workflows/{id}/signals/{name}", "signalWorkflow", "Send a signal to a workflow", a.signalWorkflow),

		tenant("POST /cron", "createCron", "Create a schedule", a.createCron).answers(created),
		tenant("GET /cron", "listCrons", "List schedules", a.listCrons),
		tenant("GET /cron/{id}", "getCron", "Get a schedule", a.getCron),
		tenant("DELETE /cron/{id}", "deleteCron", "Delete a schedule", a.deleteCron),
		tenant("GET /cron/{id}/next", "previewCron", "List a schedule's next times", a.previewCron),
		tenant("POST /cron/{id}/pause", "pauseCron", "Pause a schedule", a.pauseCron),
		tenant("POST /cron/{id}/resume", "resumeCron", "Resume a schedule from now", a.resumeCron),
		tenant("POST /cron/{id}/run", "runCron", "Create a schedule's job now", a.runCron).answers(created).idempotent(),
		tenant("PUT /cron/by-name/{name}", "putCronByName", "Create or redefine a schedule", a.putCronByName),
		tenant("GET /cron/by-name/{name}", "getCronByName", "Get a schedule's full definition", a.getCronByName),
		tenant("DELETE /cron/by-name/{name}", "deleteCronByName", "Delete a schedule by name", a.deleteCronByName),

		tenant("GET /dlq", "listDeadLetters", "List dead letters", a.listDeadLetters),
		tenant("GET /dlq/groups", "groupDeadLetters", "Count dead letters by task and error", a.groupDeadLetters),
		tenant("GET /dlq/{id}", "getDeadLetter", "Get a dead letter", a.getDeadLetter),
		tenant("DELETE /dlq/{id}", "deleteDeadLetter", "Delete a dead letter and its job", a.deleteDeadLetter),
		tenant("POST /dlq/{id}/replay", "replayDeadLetter", "Run a dead letter again as a new job", a.replayDeadLetter).answers(created),
		tenant("POST /dlq/replay", "replayDeadLetters", "Replay the oldest dead letters that match", a.replayDeadLetters),

		tenant("GET /queues", "listQueues", "List queues", a.listQueues),
		tenant("POST /queues/{queue}/pause", "pauseQueue", "Stop leasing a queue's jobs", a.pauseQueue),
		tenant("POST /queues/{queue}/resume", "resumeQueue", "Resume a paused queue", a.resumeQueue),
		tenant("GET /queues/{queue}/events", "watchQueue", "Stream every change of status on a queue", a.watchQueue),
		tenant("GET /queues/{queue}/settings", "getQueueSettings", "Get a queue's limits", a.getQueueSettings),
		tenant("PUT /queues/{queue}/settings", "putQueueSettings", "Replace a queue's limits", a.putQueueSettings),
		tenant("GET /queues/{queue}/keys/{key}", "getKeySettings", "Get one key's own limits", a.getKeySettings),
		tenant("PUT /queues/{queue}/keys/{key}", "putKeySettings", "Give one key its own limits", a.putKeySettings),
		tenant("DELETE /queues/{queue}/keys/{key}", "deleteKeySettings", "Remove one key's own limits", a.deleteKeySettings),

		tenant("GET /stats", "getStats", "Count what is stored", a.getStats),
		tenant("GET /tasks", "listTasks", "List the tasks that the server itself runs", a.listTasks),
		tenant("GET /whoami", "whoami", "Show the token's tenant and access", a.whoami),

		public("GET /health", "health", "Check the server and its database", a.health),
		public("GET /ready", "ready", "Check that the server should get traffic", a.ready),
		public("GET /openapi.json", "openapiJSON", "Get this API's description as JSON", a.openapiJSON),
		public("GET /openapi.yaml", "openapiYAML", "Get this API's description as YAML", a.openapiYAML),
		public("GET /docs", "docs", "Read this API's description", a.docs),
	}
}
