package dashboard

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/queueflow/queueflow/shared/store"
	"github.com/queueflow/queueflow/shared/workflow"
)

type workflowsPage struct {
	frame
	store.Page[store.WorkflowSummary]
	Tabs []tab
}

func (v *visit) workflows() error {
	statuses, statusErr := oneOrAll(workflow.Statuses, workflow.Status(v.field("status")))
	paging, err := v.paging()
	if err = cmp.Or(statusErr, err); err != nil {
		return err
	}
	page, err := v.store.WorkflowSummaries(v, v.Tenant, statuses, paging)
	if err != nil {
		return err
	}
	return v.show("workflows", "Workflows", &workflowsPage{Page: page, Tabs: tabsOf(workflow.Statuses, nil)})
}

// stepsAtOnce is the most steps that a page draws, or lists. A larger workflow is shown as stages.
const stepsAtOnce = 100

type workflowPage struct {
	frame
	Workflow store.Outline
	Tally    tally
	Signals  []string

	Graph  *graph
	Stages []stage
	Focus  *neighbourhood // what Graph is of, if not everything

	Steps    []step
	Matching int
	Next     string // the cursor of the steps after these
}

func (v *visit) workflow() error {
	outline, err := v.store.Outline(v, v.Tenant, v.id())
	if err != nil {
		return err
	}
	p := &workflowPage{Workflow: outline, Signals: awaitedSignals(outline.Nodes)}
	var drawn, listed []int32
	stages, stageOf := divide(outline.Nodes)
	status, name := workflow.StepStatus(v.field("status")), v.field("name")
	stage, byStage := v.index("stage", len(stages))
	for number, node := range outline.Nodes {
		p.Tally.add(node.Status)
		drawn = append(drawn, int32(number))
		if (status == "" || node.Status == status) && (!byStage || stageOf[number] == stage) && containsFold(node.Name, name) {
			listed = append(listed, int32(number))
		}
	}

	if len(drawn) > stepsAtOnce {
		p.Stages, drawn = stages, nil
		if number, focused := v.index("step", len(outline.Nodes)); focused {
			p.Focus = around(outline.Nodes, int32(number))
			drawn = p.Focus.numbers
		}
	}
	p.Matching = len(listed)
	skipped, _ := v.index("cursor", len(listed))
	if listed = listed[skipped:]; len(listed) > stepsAtOnce {
		listed, p.Next = listed[:stepsAtOnce], strconv.Itoa(skipped+stepsAtOnce)
	}

	drawnSteps, drawnErr := v.steps(&outline, drawn)
	p.Steps, err = v.steps(&outline, listed)
	if err = cmp.Or(drawnErr, err); err != nil {
		return err
	}
	p.Graph = draw(drawnSteps)
	return v.show("workflow", outline.Name, p)
}

// index reads a position in a list of the given length.
func (v *visit) index(name string, length int) (i int, given bool) {
	if i, err := strconv.Atoi(v.field(name)); err == nil && i >= 0 && i < length {
		return i, true
	}
	return 0, false
}

func awaitedSignals(nodes []store.OutlineNode) (names []string) {
	for _, node := range nodes {
		if node.Signal != nil && len(names) < stepsAtOnce && !slices.Contains(names, *node.Signal) {
			names = append(names, *node.Signal)
		}
	}
	return names
}

func (v *visit) signalWorkflow() error {
	body, err := v.document("body")
	if err != nil {
		return err
	}
	// A blank name is sent as a space: the API refuses that by name, where an empty one would miss its route.
	v.r.SetPathValue("name", cmp.Or(v.r.Form.Get("name"), " "))
	return v.relay("POST /workflows/{id}/signals/{name}", body, "The signal is sent.", stay)
}
