package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
)

var (
	apiReads = []string{
		"jobs", "jobs?order_by=created_at+ASC", "jobs?queue=queue-3", "jobs?task_name=task-1", "jobs?task_name=absent",
		"jobs?status=pending", "jobs?status=retrying", "jobs?status=running", "jobs?status=completed", "jobs?status=failed", "jobs?status=cancelled",
		"jobs?key=key-0", "jobs?key=absent", "jobs?key=key-0&status=failed", "jobs?tag=tag-1", "jobs?tag=tag-1&status=pending",
		"jobs?tag=tag-1&key=key-0", "jobs?idempotency_key=absent", "jobs?workflow_id={large}",
		"jobs?created_before={earlier}", "jobs?created_after={earlier}&order_by=created_at+ASC",
		"jobs/{failed}", "jobs/{failed}/attempts", "jobs/{waiting}/explain",
		"dlq", "dlq?replayed=true", "dlq?queue=queue-3&task_name=task-1", "dlq?key=key-0", "dlq?tag=tag-1",
		"dlq?reason=handler_not_found", "dlq?error_contains=503", "dlq?error_contains=absent", "dlq/1", "dlq/groups",
		"workflows", "workflows?status=failed", "workflows/{large}", "workflows/{large}/steps", "workflows/{small}/diagram",
		"cron", "cron/{schedule}", "queues", "queues/queue-0/settings", "stats",
	}
	commands = []string{
		"job list", "job list --status failed --queue queue-3", "job get {failed}", "job attempts {failed}", "job explain {waiting}",
		"dlq list", "dlq groups", "workflow list", "workflow steps {small}", "cron list", "queue list", "stats", "health", "doctor",
		"job cancel-many --queue queue-4 --limit 20", "job delete-many --queue queue-4 --limit 20", "dlq replay-many --queue queue-4 --limit 20",
	}
	bulkActions = []string{
		`jobs/cancel {"limit":20}`, `jobs/cancel {"tag":"tag-2","limit":20}`, `jobs/cancel {"task_name":"absent"}`,
		`jobs/delete {"status":"completed","limit":20}`, `jobs/delete {"key":"key-7","limit":20}`,
		`dlq/replay {"limit":20}`, `dlq/replay {"tag":"tag-2","limit":2}`,
	}
)

// surface is one way of asking the server, with what to ask.
type surface struct {
	label    string
	requests []string
	ask      func(t *trial, ctx context.Context, request string) error
}

// surfaces ends with those that change what is stored.
func surfaces(program string) []surface {
	return []surface{
		{"GET /", apiReads, func(t *trial, ctx context.Context, path string) error {
			return fetch(ctx, http.MethodGet, t.server.URL+"/api/v1/"+path, "")
		}},
		{"GET /", []string{"metrics"}, func(t *trial, ctx context.Context, _ string) error {
			return fetch(ctx, http.MethodGet, t.server.MetricsURL+"/metrics", "")
		}},
		{"GET /ui/", pages, (*trial).loadPage},
		{"queueflow ", commands, func(t *trial, _ context.Context, words string) error {
			cmd := harness.BareCommand(program, strings.Fields(words)...)
			cmd.Env = append(cmd.Env, "QUEUEFLOW_SERVER_URL="+t.server.URL, "QUEUEFLOW_TOKEN="+harness.AcmeToken, "DATABASE_URL="+t.databaseURL)
			if output, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("queueflow %s: %w: %s", words, err, output)
			}
			return nil
		}},
		{"POST /", bulkActions, func(t *trial, ctx context.Context, request string) error {
			path, body, _ := strings.Cut(request, " ")
			return fetch(ctx, http.MethodPost, t.server.URL+"/api/v1/"+path, body)
		}},
	}
}

// reads times every way of looking at a history, and at one a tenth as long, and reports the worst
// ratio of their medians. Every request's figures go to standard error.
func (t *trial) reads(ctx context.Context) (measurement, error) {
	return t.rig.run(ctx, workload{jobs: max(t.jobs/10, 10), measure: func(tenth *trial, ctx context.Context) (measurement, error) {
		return compareReads(ctx, [2]*trial{tenth, t})
	}})
}

func compareReads(ctx context.Context, trials [2]*trial) (m measurement, err error) {
	program, err := harness.BuildCommand(ctx, trials[0].rig.dir)
	if err != nil {
		return m, err
	}
	var names [2]*strings.Replacer
	for i, t := range trials {
		if names[i], err = t.furnish(ctx); err != nil {
			return m, err
		}
	}
	fmt.Fprintln(os.Stderr, "tenth ms   full ms  ratio  request")
	for _, s := range surfaces(program) {
		for _, request := range s.requests {
			var samples [2][]time.Duration
			for range trials[0].repeats() {
				for i, t := range trials { // in turn, so that noise falls on both
					started := time.Now()
					if err := s.ask(t, ctx, names[i].Replace(request)); err != nil {
						return m, err
					}
					samples[i] = append(samples[i], time.Since(started))
				}
			}
			tenth, full := percentileMillis(samples[0], 50), percentileMillis(samples[1], 50)
			fmt.Fprintf(os.Stderr, "%8.1f  %8.1f  %5.1f  %s%s\n", tenth, full, full/tenth, s.label, request)
			m.Value, m.Unit = max(m.Value, hundredths(full/tenth)), "times as long"
		}
	}
	return m, nil
}
