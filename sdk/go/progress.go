package queueflow

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Progress records how far the handler's job has come, for [Jobs.Progress] to
// read. It does not wait for the server, and a later value replaces one not yet
// sent, so it may be called often. The error is [ErrInvalid] if the value cannot
// be encoded or is over 16 KiB. Outside a handler it records nothing.
func Progress(ctx context.Context, value any) error {
	encoded, err := json.Marshal(value, valueJSON)
	if err != nil {
		return invalidf("the progress cannot be encoded: %w", err)
	}
	if len(encoded) > maxProgressBytes {
		return invalidf("the progress is %d bytes, over the limit of 16 KiB", len(encoded))
	}
	if job := jobOf(ctx); job != nil {
		job.note(func(n *notes) { n.progress = encoded })
	}
	return nil
}

// Logf adds a line to the log of the handler's attempt, for [Jobs.Attempts] to
// read. It does not wait for the server. Lines are cut to 1 KiB, and a job keeps
// its newest 1000. Outside a handler it records nothing.
func Logf(ctx context.Context, format string, args ...any) {
	if job := jobOf(ctx); job != nil {
		line := cut(fmt.Sprintf(format, args...), maxLogLineBytes)
		job.note(func(n *notes) { n.logs = append(n.logs[max(0, len(n.logs)+1-maxLogLines):], line) })
	}
}

// FollowUp has a job created, for the same tenant, in the commit that completes
// the handler's job. If the attempt ends in any other way, it is not created.
// A handler may call it 100 times before it returns. A follow-up that the server
// refuses fails the handler's job for good.
func FollowUp(ctx context.Context, spec JobSpec) error {
	job := jobOf(ctx)
	if job == nil {
		return invalidf("FollowUp needs a handler's context")
	}
	encoded, err := spec.encode(traceparentOf(ctx))
	if err != nil {
		return err
	}
	return job.openJournal().addFollowUp(encoded)
}
