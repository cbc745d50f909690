package workflow

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/job"
)

// contextView is the snapshot's context with the results that this Advance has added.
type contextView struct {
	added   []job.Member
	inParts int                       // how many of those are in the outcome's Parts
	members map[string]jsontext.Value // made on first use
}

// complete adds a step's result to the context, if it fits.
func (a *advance) complete(n *Node, result job.Object) {
	bytes, fits := a.contextWith(n, len(result))
	if !fits {
		return
	}
	member := job.Member{Name: n.Name, Value: result}
	a.ContextSeq, a.ContextBytes = a.ContextSeq+1, int32(bytes)
	if a.context.added = append(a.context.added, member); a.context.members != nil {
		a.context.members[n.Name] = result
	}
	a.end(n, StepCompleted, "")
}

// closePart makes one Part of the results since the last, so that the context can be read as it now stands.
func (a *advance) closePart() {
	if fresh := a.context.added[a.context.inParts:]; len(fresh) > 0 {
		a.Parts = append(a.Parts, Part{a.ContextSeq, job.With(job.Empty, fresh...)})
		a.context.inParts = len(a.context.added)
	}
}

// contextWith measures the context with a step's result in it, and fails the step if that is too much.
func (a *advance) contextWith(n *Node, resultBytes int) (bytes int, fits bool) {
	name, _ := jsontext.AppendQuote(nil, n.Name) // names are valid UTF-8
	if bytes = int(a.ContextBytes) + len(name) + len(":") + resultBytes; int(a.ContextBytes) > len(job.Empty) {
		bytes += len(",")
	}
	if bytes > job.MaxObjectBytes {
		a.fail(n, fmt.Sprintf("its result would grow the workflow's context to %d bytes; the limit is %d", bytes, job.MaxObjectBytes))
	}
	return bytes, bytes <= job.MaxObjectBytes
}

func (a *advance) wholeContext() job.Object { return job.With(a.snapshot.Context, a.context.added...) }

// lookup returns the value at a path in the context, or nil.
func (a *advance) lookup(path string) jsontext.Value {
	if a.context.members == nil {
		a.context.members = map[string]jsontext.Value{}
		for name, value := range job.Members(a.wholeContext()) {
			a.context.members[name] = value
		}
	}
	first, rest, deeper := strings.Cut(path, ".")
	value := a.context.members[first]
	if a.Spent += len(value); deeper {
		return find(value, strings.Split(rest, ".")...)
	}
	return value
}
