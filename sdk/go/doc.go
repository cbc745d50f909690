// Package queueflow is the Go client and worker for QueueFlow, a job queue on
// PostgreSQL spoken to over HTTP.
//
// # Producing
//
// [New] returns a [Client]. [Jobs.Enqueue] creates a job and [Jobs.Wait] waits
// for its outcome. Concurrent calls to Enqueue share requests, so one client
// should serve the whole process.
//
// # Working
//
// [Client.NewWorker] returns a [Worker] for one queue. Give it a function per
// task with [Handle], then call [Worker.Run]. Delivery is at least once: a job
// runs again if its worker dies before reporting, so handlers should be safe to
// repeat. [Leases] offers the calls that a worker is made of.
//
// A handler passes its context to [Progress], [Logf] and [FollowUp]. That context
// also carries the OpenTelemetry trace in which the job was created.
//
// # Flow control
//
// [Queues.SetSettings] limits a queue, and each [JobSpec.Key] on it. A [Dedupe]
// keeps repeats from piling up, and [Jobs.Explain] says why a job is waiting.
//
// # Workflows
//
// [Workflows.Create] starts a graph of steps, described by a [WorkflowSpec]. A
// step's job goes to an ordinary handler, which reads the results of earlier
// steps with [StepResult].
//
// # Errors
//
// A refusal by the server is an [*APIError]. Use [errors.Is] with [ErrNotFound],
// [ErrUnavailable] and their siblings to tell the kinds apart.
//
// # JSON
//
// Payloads, results and metadata follow the rules and struct tags of
// encoding/json.
package queueflow
