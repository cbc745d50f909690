package input

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

const (
	kibibyte, mebibyte = 1 << 10, 1 << 20
	// memoryCap is half of what the daemon's container has on AWS.
	memoryCap = 256
)

// staysUnderTheCap checks the server's peak memory, to which the race detector adds several times as much.
func (s *scene) staysUnderTheCap(t *testing.T) {
	t.Helper()
	peak, limit := harness.PeakMegabytes(s.server.PID()), float64(memoryCap)
	if harness.HasRaceDetector() {
		limit *= 5
	}
	t.Logf("peak memory: %v MB", peak)
	require.Positive(t, peak)
	require.Less(t, peak, limit)
}

// list is a JSON array of n of an item.
func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

// filling is the longest such array that takes no more than size bytes, less room for what is around it.
func filling(item string, size int) string { return list(item, (size-1000)/(len(item)+1)) }

func TestTheCostliestBodiesAreAnsweredWithinTheMemoryCap(t *testing.T) {
	s := newScene(t)
	const request = 2 * mebibyte
	task := func(payload string) string { return `{"task_name":"t","payload":{"a":` + payload + `}}` }
	flow := func(steps string) string { return `{"name":"w","steps":` + steps + `}` }
	when := func(condition string) string { return flow(`[{"name":"a","signal":"a","when":` + condition + `}]`) }
	reports := func(report string) string { return `{"reports":` + filling(report, request) + `}` }
	gates := "[" + strings.Join(many(342, func(i int) string { return fmt.Sprintf(`{"name":"%x","signal":"a"}`, i) }), ",") + "]"
	const exchange = "/queues/q/exchange"
	for name, test := range map[string]struct {
		path, body string
		status     int
	}{
		"tiniest numbers":        {"/jobs", task(filling("0", mebibyte)), http.StatusCreated},
		"deepest items":          {"/jobs", task(filling(nested("[", "", "]", 126), mebibyte)), http.StatusCreated},
		"deepest payload":        {"/jobs", task(nested("[", "", "]", mebibyte-100)), http.StatusBadRequest},
		"longest number":         {"/jobs", `{"task_name":"t","config":{"jitter_factor":0.` + strings.Repeat("1", mebibyte) + `}}`, http.StatusCreated},
		"longest unknown name":   {"/jobs", `{"` + strings.Repeat("x", request-100) + `":1}`, http.StatusBadRequest},
		"most repeated field":    {"/jobs", `{` + strings.Repeat(`"tags":[""],`, request/13) + `"tags":null,"task_name":"t"}`, http.StatusCreated},
		"emptiest jobs":          {"/jobs/batch", `{"jobs":` + filling(`{}`, request) + `}`, http.StatusBadRequest},
		"emptiest tags":          {"/jobs/each", `{"jobs":` + filling(`{"tags":`+list(`""`, 5462)+`}`, request) + `}`, http.StatusOK},
		"emptiest follow-ups":    {exchange, reports(`{"enqueue":` + list(`{}`, 5462) + `}`), http.StatusOK},
		"tiniest follow-ups":     {exchange, reports(`{"enqueue":` + list(`{"task_name":"t"}`, 342) + `}`), http.StatusOK},
		"emptiest log lines":     {exchange, reports(`{"logs":` + list(`""`, 5462) + `}`), http.StatusOK},
		"tiniest nested steps":   {"/workflows", flow(filling(`{"name":"a","workflow":`+flow(list(`{"name":"a"}`, 342))+`}`, request)), http.StatusBadRequest},
		"most steps in all":      {"/workflows/each", `{"workflows":` + filling(flow(gates), request) + `}`, http.StatusBadRequest},
		"deepest sub-workflows":  {"/workflows", nested(`{"name":"w","steps":[{"name":"a","workflow":`, "7", `}]}`, 3000), http.StatusBadRequest},
		"widest condition":       {"/workflows", when(`{"all":` + filling(`{"any":`+list(`{"not":{}}`, 342)+`}`, request) + `}`), http.StatusBadRequest},
		"deepest condition":      {"/workflows", when(nested(`{"all":[`, `{"path":"a"}`, `]}`, 4900)), http.StatusBadRequest},
		"deepest bad condition":  {"/workflows", when(nested(`{"all":[`, `7`, `]}`, 4900)), http.StatusBadRequest},
		"endless negation":       {"/workflows", when(nested(`{"not":`, `{}`, `}`, 250_000)), http.StatusBadRequest},
		"most repeated upstream": {"/workflows", flow(`[{"name":"a","signal":"a"},{"name":"b","signal":"b","depends_on":` + list(`"a"`, 10_000) + `}]`), http.StatusCreated},
	} {
		t.Run(name, func(t *testing.T) {
			caller := s.Tenant
			if test.path == exchange {
				caller = s.Worker
			}
			reply := send(t, caller, http.MethodPost, wire.Prefix+test.path, wire.Verbatim(test.body))
			require.Equal(t, test.status, reply.Status, "%.300s", reply.Body)
			require.Less(t, len(reply.Body), 100*kibibyte)
			s.staysUnderTheCap(t)
		})
	}
}

// heavy is n under the build tag long, and otherwise a tenth of it.
func heavy(n int) int {
	if heavyShapes {
		return n
	}
	return n / 10
}

func longName(i int) string { return fmt.Sprintf("%0255d", i) }

func many[T any](n int, item func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = item(i)
	}
	return all
}

func items(n int) M { return wire.Given(M{"list": raw(list("0", n))}) }

// show reads a workflow in every way. No reply may outgrow what Lambda can send.
func (s *scene) show(t *testing.T, flow wire.Flow) {
	t.Helper()
	for _, path := range []string{"/api/v1/workflows/%s", "/api/v1/workflows/%s/steps", "/api/v1/workflows/%s/diagram", "/ui/workflows/%s?step=0"} {
		require.Less(t, len(fetch(t, browser(s.Tenant), fmt.Sprintf(path, flow.ID))), 6_000_000, path)
	}
}

func (s *scene) await(t *testing.T, what, count string, want int) {
	t.Helper()
	for last := -1; last != want; { // patience starts anew with each sign of progress
		wire.Eventually(t, what, func() bool {
			before := last
			last = s.db.Number(`SELECT count(*) FROM queueflow.` + count)
			return last != before
		})
	}
}

func TestTheCostliestWorkflowsRunWithinTheMemoryCap(t *testing.T) {
	short := func(i int) string { return strconv.FormatInt(int64(i), 36) }
	gate := wire.Gate("go")
	for name, run := range map[string]func(*testing.T, *scene){
		"most steps, densely joined": func(t *testing.T, s *scene) {
			flow := s.Launch(t, many(heavy(10_000), func(i int) M {
				upstream := []string{}
				for k := max(0, i-24); k < i; k++ {
					upstream = append(upstream, short(k))
				}
				return M{"name": short(i), "signal": "go", "depends_on": upstream}
			})...)
			s.show(t, flow)
			s.Tenant.Signal(flow.ID, "go", nil).OK(t)
			s.await(t, "it ends", `workflows WHERE status = 'completed'`, 1)
		},
		"long names that wait for many short ones": func(t *testing.T, s *scene) {
			roots := many(1000, func(i int) M { return wire.Gate(short(i)) })
			after := wire.After(many(len(roots), short)...)
			s.show(t, s.Launch(t, append(roots, many(heavy(250), func(i int) M { return wire.Gate(longName(i), after) })...)...))
		},
		"every step fails with the longest error": func(t *testing.T, s *scene) {
			n := heavy(10_000)
			flow := s.Launch(t, many(n, func(i int) M { return s.Step(short(i), wire.OnFailure("continue")) })...)
			for range n / 200 {
				s.Report(t, s.Take(t, 200).Reports("fail", M{"error": strings.Repeat("x", 8*kibibyte)}, wire.Permanent)...)
			}
			s.await(t, "its steps fail", `steps WHERE status = 'failed'`, n)
			s.show(t, flow)
		},
		"conditions read the deepest context": func(t *testing.T, s *scene) {
			deep := raw(nested("[", filling("0", mebibyte/2), "]", 125))
			tests := slices.Repeat([]M{{"path": "deep" + strings.Repeat(".0", 126)}, {"path": "deep", "op": "ne", "value": []int{}}}, heavy(15))
			flow := s.LaunchWith(t, wire.Given(M{"deep": deep}), gate, M{"name": "a", "sleep_secs": 1, "when": M{"all": tests}}.With(wire.After("go")))
			s.Tenant.Signal(flow.ID, "go", nil).OK(t)
			flow.Reaches(t, "completed", wire.Statuses{"go": "completed", "a": "completed"})
		},
		"the widest fan-out, with long names everywhere": func(t *testing.T, s *scene) {
			n := heavy(10_000)
			s.LaunchWith(t, items(n).With(M{"tags": many(20, longName)}), M{"name": "nap", "sleep_secs": 1}, s.Step(longName(0), wire.After("nap"), M{
				"task_name": longName(1), "config": M{"key": longName(2)}, "fan_out": M{"path": "list", "item_key": longName(3)},
				"metadata": objectOfSize(13_000),
			}))
			s.await(t, "it fans out", `ready`, n)
			require.NotEmpty(t, s.Take(t, 1000))
		},
		"many wide fan-outs, cancelled and deleted": func(t *testing.T, s *scene) {
			n, child := heavy(30), wire.Define(s.Step("each", wire.Over("_parent.list")))
			flow := s.LaunchWith(t, items(10_000), many(n, func(i int) M { return wire.Nest(short(i), child) })...)
			s.await(t, "they fan out", `ready`, n*10_000)
			s.Tenant.CancelWorkflow(flow.ID).OK(t)
			s.await(t, "their jobs are cancelled", `ready`, 0)
			wire.Eventually(t, "it is deleted", func() bool { return s.Tenant.DeleteWorkflow(flow.ID).Status == http.StatusNotFound })
			require.Zero(t, s.db.Number(`SELECT count(*) FROM queueflow.jobs`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			run(t, s)
			s.staysUnderTheCap(t)
		})
	}
}
