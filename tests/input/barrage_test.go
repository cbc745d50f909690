package input

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/dashboard"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

var seed = flag.Uint64("seed", 1, "chooses the awkward values that each field gets")

type barrage struct {
	*scene
	*rand.Rand
	document
}

func TestAwkwardInputIsAnsweredAndBlocksNothing(t *testing.T) {
	b := barrage{scene: newScene(t), Rand: rand.New(rand.NewPCG(*seed, 0))}
	b.document = fetchDocument(t, b.Tenant)
	require.Greater(t, len(b.operations()), 50)
	for _, op := range b.operations() {
		t.Run(op.ID, func(t *testing.T) { b.callRoute(t, op) })
	}
	for _, route := range dashboard.Routes() {
		t.Run(route.Method+" "+route.Path, func(t *testing.T) { b.visit(t, route) })
	}
	t.Run("queueflow.enqueue", b.enqueueInSQL)
	b.seeEverythingThrough(t)
}

func (b barrage) some(values []string, n int) []string {
	values = slices.Clone(values)
	b.Shuffle(len(values), func(i, k int) { values[i], values[k] = values[k], values[i] })
	return values[:min(n, len(values))]
}

func (b barrage) one(values []string) string { return values[b.IntN(len(values))] }

// valuesFor returns JSON for a field: mostly of its own type, and some of others.
func (b barrage) valuesFor(f field) []string {
	return append(b.some(jsonFor(f.name(), f.schema), valuesPerField), b.some(ofAnyType, valuesPerField/3)...)
}

// callRoute varies one thing at a time in a request that is otherwise good.
func (b barrage) callRoute(t *testing.T, op *operation) {
	// What is created belongs to a tenant whose things no other route cancels or deletes.
	tenant := b.Tenant.As(harness.GlobexToken)
	if strings.HasPrefix(op.ID, "create") {
		tenant = b.Tenant
	}
	e, caller := newEstate(t, tenant, b.Worker), tenant
	if op.forWorkers() {
		caller = b.Worker
	}
	goodBody := func(s samples) any { return s.choose(op.ID, "") }
	call := func(caller wire.Client, inPath map[string]string, query string, body func(samples) any) int {
		if op.forWorkers() {
			e.renewLease(t)
		}
		var content any
		if op.body() != nil {
			content = body(e.samples())
		}
		return send(t, caller, op.method, e.path(op.path, inPath)+query, content).Status
	}
	status := call(caller, nil, "", goodBody)
	require.True(t, status < http.StatusBadRequest || status == http.StatusConflict, "the good request got %d", status)

	for _, p := range op.Parameters {
		for _, text := range b.some(textsFor(p.Name, p.Schema), 2*valuesPerField) {
			switch p.In {
			case "path":
				call(caller, map[string]string{p.Name: url.PathEscape(text)}, "", goodBody)
			case "query":
				call(caller, nil, "?"+p.Name+"="+url.QueryEscape(text)+b.one([]string{"", "&include_total=1", "&order_by=created_at+ASC"}), goodBody)
			}
		}
	}
	for _, name := range []string{"Idempotency-Key", "Traceparent", "Last-Event-ID", "Accept-Encoding", "Content-Type", "Authorization"} {
		for _, text := range b.some(slices.Concat(texts, numbers, byName[strings.ToLower(name)]), valuesPerField/3) {
			if !strings.ContainsAny(text, "\x00\n\x1b") { // which HTTP cannot carry
				call(caller.With(name, text), nil, b.one([]string{"", "?", "?%", "?a;b", "?=&&limit"}), goodBody)
			}
		}
	}
	if op.body() == nil {
		return
	}
	for _, f := range b.fields(op.body(), nil, nil) {
		for _, value := range b.valuesFor(f) {
			call(caller, nil, "", func(s samples) any { return s.plant(op.ID, f.path, raw(value)) })
		}
	}
}

// formFields are the names in the dashboard's forms and links.
func formFields(t *testing.T) []string {
	names := []string{"cursor", "like", "next", "range", "stage", "status", "step"}
	pages, err := filepath.Glob("../../shared/dashboard/pages/*.html")
	require.NoError(t, err)
	for _, page := range pages {
		html, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`name="(\w+)"`).FindAllStringSubmatch(string(html), -1) {
			names = append(names, match[1])
		}
	}
	require.Contains(t, names, "task_name")
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (b barrage) visit(t *testing.T, route dashboard.Route) {
	e := newEstate(t, b.Tenant.As(harness.GlobexToken), b.Worker)
	typed := slices.Concat(texts, numbers, times, objects, byName["cursor"])
	for _, text := range b.some(texts, valuesPerField) {
		inPath := url.PathEscape(text)
		send(t, browser(e.Tenant), route.Method, e.path(route.Path, map[string]string{"id": inPath, "queue": inPath, "file": inPath}), nil)
	}
	names := formFields(t)
	for names := range slices.Chunk(b.some(names, len(names)), formFieldsAtOnce) {
		form := url.Values{"task_name": {"work"}, "name": {"go"}, "rate_secs": {"1"}, "key_rate_secs": {"1"}}
		for _, name := range names {
			form.Set(name, b.one(typed))
		}
		visitor := browser(e.Tenant).With("Referer", url.PathEscape(b.one(texts)))
		send(t, visitor, route.Method, e.path(route.Path, nil)+"?"+form.Encode(), wire.Verbatim(form.Encode()))
	}
}

// enqueueInSQL sends the function what POST /jobs is sent. PostgreSQL's class 22 is bad data.
func (b barrage) enqueueInSQL(t *testing.T) {
	e := &estate{}
	for _, f := range b.fields(b.Paths[wire.Prefix+"/jobs"]["post"].body(), nil, nil)[1:] {
		for _, value := range b.valuesFor(f) {
			options := e.samples().plant("createJob", f.path, raw(value)).(M)
			task, _ := json.Marshal(options["task_name"])
			payload, _ := json.Marshal(options["payload"])
			delete(options, "task_name")
			delete(options, "payload")
			rest, _ := json.Marshal(options)
			_, err := b.db.Conn.Exec(t.Context(), `SELECT queueflow.enqueue($1, $2::text::json #>> '{}', $3::text::json, $4::text::jsonb)`,
				harness.Acme, string(task), string(payload), string(rest))
			if err != nil {
				var refusal *pgconn.PgError
				require.ErrorAs(t, err, &refusal)
				require.Equal(t, "22", refusal.Code[:2], "%v = %s: %v", f.path, value, err)
			}
		}
	}
}
