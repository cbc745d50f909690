package dashboard

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

func (p page) nodes() []string { return p.all(`class="node (\w+)"`) }

func TestWorkflowIsDrawnAndSteered(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	flow := s.LaunchWith(t, wire.Given(M{"items": []int{1, 2, 3}}),
		s.Step("each", wire.Over("items")), M{"name": "gate", "signal": "../go"},
		s.Step("pay", wire.After("each", "gate")), wire.Nest("ship", wire.Define(wire.Gate("inner")), wire.After("pay")))
	address := "/ui/workflows/" + flow.ID
	require.Equal(t, []string{"queued", "waiting", "pending", "pending"}, s.get(address).ok("4 steps", "0 of 3 items").nodes())

	items := s.Gather(t, 3)
	s.Report(t, items[:2].Reports("complete")...)
	s.await(address, "2 of 3 items")
	require.ElementsMatch(t, items.IDs(), s.get(s.get(address).first(`href="([^"]+)">3 jobs`)).jobs())
	s.Report(t, items[2].Report("complete"))

	s.get(address)
	s.post(address+"/signal", "name", "../go", "body", "{").is(http.StatusBadRequest, "body is not valid JSON")
	s.post(address+"/signal").is(http.StatusBadRequest, "name is required")
	s.get(address)
	s.post(address+"/signal", "name", "../go", "body", `{"approved": true}`).ok("The signal is sent.")
	failed := s.FailStep(t, "pay")
	s.await(address, "It did not complete")
	require.Equal(t, "/ui/jobs/"+failed.ID, s.get(address).ok(`"approved": true`).first(`href="([^"]+)">Job<`))
	s.get("/ui/workflows?status=failed").ok("boom", "2 of 4")

	s.get(address)
	s.post(address + "/retry").ok("running again")
	s.CompleteStep(t, "pay", nil)
	s.await(address, "Sub-workflow")
	s.get(s.get(address).first(`href="([^"]+)">Sub-workflow`)).ok("Parent", "inner")
	s.post(address + "/cancel").ok("The workflow is cancelled.")
	flow.Await(t, "cancelled")
	s.await("/ui/workflows?status=running", "No workflows have this status")
	s.post(address+"/delete").ok("The workflow is deleted.", "No workflows yet")
}

func TestLargestWorkflowIsShownInStages(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	steps, middle := []M{s.Step("split")}, make([]string, 9998)
	for i := range middle {
		middle[i] = fmt.Sprint("part-", i)
		steps = append(steps, s.Step(middle[i], wire.After("split")))
	}
	address := "/ui/workflows/" + s.Launch(t, append(steps, s.Step("merge", wire.After(middle...)))...).ID
	rows := func(p page) []string { return p.all(`<tr id="step-(\d+)"`) }

	p := s.get(address).ok("10,000 steps", "split 1 started", "part-0 … part-9997 9,998 pending")
	require.Less(t, len(p.html), 150_000)
	require.Equal(t, "100", rows(s.get(p.next()))[0])
	require.Equal(t, []string{"9999"}, rows(s.get(address+"?stage=2")))
	require.Equal(t, []string{"0"}, rows(s.get(address+"?status=running")))
	require.Equal(t, []string{"9998"}, rows(s.get(address+"?name=PART-9997&cursor=500&stage=-1&step=10000")))
	require.Len(t, s.get(address+"?step=5").ok("part-4 depends on 1 step, and has 1 dependent").nodes(), 3)
	require.Len(t, s.get(address+"?step=9999").ok("merge depends on 9,998 steps").nodes(), 11)
}
