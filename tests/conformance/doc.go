// Package conformance holds every SDK's worker to the same behaviour. Each case
// runs a small worker program against a real server, through a proxy that
// misbehaves on demand.
//
//	go test ./tests/conformance                                  # Go alone
//	go test -tags sdks ./tests/conformance -run /python/drain    # some cases of one language
//
// To add a language, write its program under workers/ and register it in a file
// like go_test.go, behind the build tag sdks. workers/go is the model. A program
// that must be built or linted with its SDK may live there instead.
//
// # Variables
//
// The SDK reads QUEUEFLOW_SERVER_URL and QUEUEFLOW_WORKER_TOKEN itself. The
// program passes these on as its worker's options. All are set, and all but the
// first are whole numbers.
//
//	WORKER_QUEUE
//	WORKER_CONCURRENCY        handlers that run at once
//	WORKER_PREFETCH           further jobs that may be held
//	WORKER_LEASE_SECS
//	WORKER_DRAIN_SECS
//	WORKER_UNKNOWN_TASK_SECS  how long to put off a job with no handler; 0 dead-letters it
//
// # Tasks
//
// Each is shown with its payload. A field in brackets may be absent.
//
//	return  [value]          Returns value, which is any JSON, or else returns nothing.
//	large   bytes            Returns {"text": "xx…"} with that many letters.
//	fail    message, times,  Logs "failing", then fails with the message repeated that
//	        [permanent],     many times: for good if permanent is true, and with
//	        [retry_after]    a delay of its own, in seconds, if there is one.
//	panic   message          Panics, or throws something that the SDK has never heard of.
//	snooze  secs             Hands the job back for that long.
//	hold    gate,            Prints "started ID", and returns nothing once a file exists
//	        [stubborn]       at the path gate. If interrupted first, it prints
//	                         "interrupted ID WHY" and ends as an interrupted handler
//	                         would, unless it is stubborn: then it goes on waiting.
//	note    lines, progress, Logs each line and records the progress, does what hold
//	        gate             does, then logs "last" and records the progress "done".
//	follow  queue, payloads, Adds a follow-up on the queue for each payload, with the
//	        [fail]           task "next". Then it fails if fail is true.
//
// # Output and exit
//
// Standard output has only the lines above, unbuffered. ID is the job's, and WHY
// is cancelled, lost, stopped or timeout. Standard error is the SDK's to log to.
//
// SIGTERM drains the worker, and the program then exits with status 0, even if a
// stubborn handler has not returned. If the worker ends with an error, because
// its token was refused or it left jobs unreported, the program writes that to
// standard error and exits with another status.
package conformance
