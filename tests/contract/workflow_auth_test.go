package contract

import (
	"net/http"
	"slices"
	"testing"

	"github.com/queueflow/queueflow/tests/wire"
)

// routesOfWorkflow name a workflow that waits for the signal "go".
func routesOfWorkflow(id string) []route {
	path := "/workflows/" + id
	return []route{
		{"GET", path, nil},
		{"GET", path + "/steps", nil},
		{"GET", path + "/diagram", nil},
		{"GET", path + "/events", nil},
		{"POST", path + "/signals/go", M{}},
		{"POST", path + "/cancel", nil},
		{"POST", path + "/retry", nil},
		{"DELETE", path, nil},
	}
}

func TestAnotherTenantsWorkflowsAreForbiddenAndUnlisted(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	parent := q.Launch(t, wire.Gate("go"), wire.Nest("child", wire.Define(wire.Gate("go"), q.Step("inner"))))
	child, stranger := parent.Child(t, "child"), newTenant(t)

	for _, route := range slices.Concat(routesOfWorkflow(parent.ID), routesOfWorkflow(child.ID)) {
		route.send(stranger).Refused(t, http.StatusForbidden, "access denied")
	}
	stranger.Signal(parent.ID, "unknown", nil).Refused(t, http.StatusForbidden)
	stranger.Job(child.Step(t, "inner").JobID).Refused(t, http.StatusForbidden)
	requireNothingStored(t, stranger)
	parent.Is(t, "running", Steps{"go": "running", "child": "running"})
	child.Is(t, "running", Steps{"go": "running", "inner": "pending"})
}

func TestUnknownWorkflowIsNotFoundWhateverTheShapeOfItsID(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	for _, id := range []string{unknownID, q.Enqueue(t), "nope", "%00", "%FF", "a%2Fb"} {
		for _, route := range routesOfWorkflow(id) {
			route.send(q.Tenant).Refused(t, http.StatusNotFound, "workflow not found: ")
		}
	}
}
