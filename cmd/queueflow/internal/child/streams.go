package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/job"
)

const (
	maxLineBytes = 1 << 10
	maxTailBytes = 2 << 10
)

var errTooLarge = errors.New("the command wrote over 1 MiB to standard output, which is the limit of a result")

// result collects standard output, and aborts a command that writes too much.
type result struct {
	text  []byte
	abort context.CancelCauseFunc
}

func (r *result) Write(p []byte) (int, error) {
	if len(r.text)+len(p) > job.MaxObjectBytes+len("\r\n") {
		r.abort(errTooLarge)
		return 0, errTooLarge
	}
	r.text = append(r.text, p...)
	return len(p), nil
}

// log sends standard error to the job's log, line by line, and keeps its end for the job's error.
type log struct {
	ctx        context.Context
	line, tail []byte
}

func (l *log) Write(p []byte) (int, error) {
	l.tail = append(l.tail, p...)
	l.tail = l.tail[max(0, len(l.tail)-maxTailBytes):]
	for part := range bytes.Lines(p) {
		l.line = append(l.line, part[:min(len(part), maxLineBytes-len(l.line))]...)
		if part[len(part)-1] == '\n' {
			l.endLine()
		}
	}
	return len(p), nil
}

func (l *log) endLine() {
	if len(l.line) > 0 {
		queueflow.Logf(l.ctx, "%s", bytes.TrimRight(l.line, "\r\n"))
		l.line = l.line[:0]
	}
}

func (l *log) explain(err error) error {
	if tail := bytes.TrimSpace(bytes.ToValidUTF8(l.tail, nil)); len(tail) > 0 {
		return fmt.Errorf("%w: %s", err, tail)
	}
	return err
}
