package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
)

var pages = []string{
	"", "?range=24h", "queues", "queues/queue-0?range=24h",
	"jobs", "jobs?status=pending", "jobs?status=retrying", "jobs?status=running", "jobs?status=completed", "jobs?status=failed",
	"jobs?queue=queue-3", "jobs?task_name=task-1", "jobs?key=key-0", "jobs?key=key-0&status=failed", "jobs?payload=absent", "jobs?payload=example",
	"jobs?created_before={earlier}", "jobs/{failed}", "jobs/{waiting}", "jobs/new", "find?q={failed}", "find?q=absent", "find?q={large}",
	"dead-letters", "dead-letters?like=1", "dead-letters?error_contains=absent",
	"workflows", "workflows/{small}", "workflows/{large}", "workflows/{large}?step={last_step}", "jobs?workflow_id={large}",
	"schedules", "schedules/{schedule}",
}

// repeats is how often each request is timed: 21 times, unless the history is too short to matter.
func (t *trial) repeats() int { return min(21, 1+t.jobs/100) }

// dashboard times each page over a long history, and reports the median of the slowest. Every
// page's figures go to standard error.
func (t *trial) dashboard(ctx context.Context) (measurement, error) {
	names, err := t.furnish(ctx)
	if err != nil {
		return measurement{}, err
	}
	fmt.Fprintln(os.Stderr, "median ms  longest ms  page")
	m := measurement{Unit: "ms"}
	for _, page := range pages {
		samples := make([]time.Duration, t.repeats())
		for i := range samples {
			started := time.Now()
			if err := t.loadPage(ctx, names.Replace(page)); err != nil {
				return m, err
			}
			samples[i] = time.Since(started)
		}
		median := percentileMillis(samples, 50)
		fmt.Fprintf(os.Stderr, "%9.1f  %10.1f  %s\n", median, percentileMillis(samples, 100), page)
		m.Value = max(m.Value, median)
	}
	return m, nil
}

func (t *trial) loadPage(ctx context.Context, page string) error {
	return fetch(ctx, http.MethodGet, t.server.URL+"/ui/"+page, "")
}

// fetch makes a request as the tenant, and reads the whole of a successful reply.
func fetch(ctx context.Context, method, url, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+harness.AcmeToken)
	request.Header.Set("Content-Type", "application/json")
	request.AddCookie(&http.Cookie{Name: "queueflow_token", Value: harness.AcmeToken})
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.Request.URL.Path == "/ui/sign-in" {
		return fmt.Errorf("%s led to %s, with status %s", url, reply.Request.URL.Path, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
