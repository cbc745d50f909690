package dashboard

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// refusal is an error that the API answered with.
type refusal struct {
	status  int
	Message string `json:"error"`
}

func (r *refusal) Error() string { return r.Message }

// answer records a reply of the API.
type answer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }

// call makes a request of the API as the visitor, and decodes its reply unless reply is nil. The
// pattern's wildcards stand for the visit's path values of the same names.
func (v *visit) call(pattern string, body jsontext.Value, reply any) error {
	method, path, _ := strings.Cut(pattern, " ")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if name := strings.Trim(segment, "{}"); name != segment {
			segments[i] = escapeSegment(v.r.PathValue(name))
		}
	}
	request, err := http.NewRequestWithContext(v, method, "/api/v1"+strings.Join(segments, "/"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+v.token)
	a := &answer{header: http.Header{}}
	v.api.ServeHTTP(a, request)

	if a.status >= http.StatusMultipleChoices {
		r := &refusal{status: a.status}
		if err := json.Unmarshal(a.Bytes(), r, job.Verbatim); err != nil {
			return fault.Invalidf("a name is missing")
		}
		return r
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(a.Bytes(), reply, job.Verbatim)
}

// escapeSegment keeps a name from being read as any other part of a path.
func escapeSegment(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// relayed is an action that takes no input.
func relayed(pattern, news, target string) func(*visit) error {
	return func(v *visit) error { return v.relay(pattern, nil, news, target) }
}

func (v *visit) relay(pattern string, body jsontext.Value, news, target string) error {
	if err := v.call(pattern, body, nil); err != nil {
		return err
	}
	return v.done(target, news)
}

// spawning is an action that takes no input, creates a job and goes to it.
func spawning(pattern, news string) func(*visit) error {
	return func(v *visit) error { return v.spawn(pattern, nil, news) }
}

func (v *visit) spawn(pattern string, body jsontext.Value, news string) error {
	var created struct {
		JobID job.ID `json:"job_id"`
	}
	if err := v.call(pattern, body, &created); err != nil {
		return err
	}
	return v.done(link("jobs", created.JobID), news)
}

// asJSON is a page that shows the API's own reply.
func asJSON(path string) func(*visit) error {
	return func(v *visit) error {
		var reply jsontext.Value
		if err := v.call("GET "+path, nil, &reply); err != nil {
			return err
		}
		return v.send(http.StatusOK, "application/json", reply)
	}
}

// maxBatches keeps one bulk action well within a request's time.
const maxBatches = 10

// inBatches repeats a bulk request while more match, and says how many it caught. The verb is the
// one that the reply counts under.
func (v *visit) inBatches(path string, request job.Object, verb, noun string) (news string, err error) {
	request = job.With(request, job.MemberOf("limit", v.api.MaxBatch))
	total := 0
	for range maxBatches {
		var reply map[string]any
		if err := v.call("POST "+path, request, &reply); err != nil {
			if r, refused := errors.AsType[*refusal](err); refused && total > 0 {
				r.Message = fmt.Sprintf("%s %s, but the next batch failed: %s", verb, plural(total, noun), r.Message)
			}
			return "", err
		}
		caught, _ := reply[strings.ToLower(verb)].(float64)
		if total += int(caught); int(caught) < v.api.MaxBatch {
			return fmt.Sprintf("%s %s.", verb, plural(total, noun)), nil
		}
	}
	return fmt.Sprintf("%s %s, the most at one time. Repeat it for the rest.", verb, plural(total, noun)), nil
}
