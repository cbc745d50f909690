//go:build deployment

package lambda

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/lambda/emulator"
	"github.com/queueflow/queueflow/tests/wire"
)

// resource is the migrate function as CloudFormation sees it.
type resource struct{ function *emulator.Function }

func newResource(t testing.TB, databaseURL string) resource {
	t.Helper()
	return resource{emulator.NewFunction(t, configOf(t, "migrate", databaseURL))}
}

// send makes a request, and returns the one answer that must be PUT before the function freezes.
func (r resource) send(t testing.TB, kind cfn.RequestType, physicalID string) cfn.Response {
	t.Helper()
	answers := make(chan cfn.Response, 2)
	responseURL := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var answer cfn.Response
		assert.Equal(t, http.MethodPut, r.Method)
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&answer))
		answers <- answer
	}))
	request := cfn.Event{
		RequestType: kind, RequestID: rand.Text(), ResponseURL: responseURL,
		StackID: "stack", LogicalResourceID: "Schema", PhysicalResourceID: physicalID,
	}
	event, err := json.Marshal(request)
	require.NoError(t, err)
	_, err = r.function.Invoke(event)
	require.NoError(t, err)

	require.Len(t, answers, 1)
	answer := <-answers
	require.Equal(t, request.RequestID, answer.RequestID)
	require.Equal(t, request.StackID, answer.StackID)
	require.Equal(t, request.LogicalResourceID, answer.LogicalResourceID)
	require.NotEmpty(t, answer.PhysicalResourceID)
	return answer
}

func TestMigrationCreatesTheSchemaAndNeverRemovesIt(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	q := endpoint{URL: serve(t, emulator.NewFunction(t, configOf(t, "api", databaseURL)))}.queue()
	q.Tenant.Create(q.Job()).Refused(t, http.StatusServiceUnavailable)

	schema := newResource(t, databaseURL)
	created := schema.send(t, cfn.RequestCreate, "")
	require.Equal(t, cfn.StatusSuccess, created.Status, created.Reason)
	id := q.Enqueue(t)

	for _, kind := range []cfn.RequestType{cfn.RequestUpdate, cfn.RequestDelete} {
		answer := schema.send(t, kind, created.PhysicalResourceID)
		require.Equal(t, cfn.StatusSuccess, answer.Status, answer.Reason)
		require.Equal(t, created.PhysicalResourceID, answer.PhysicalResourceID, "a new id would mean a replacement")
		require.Equal(t, wire.Pending, q.Get(t, id).Status)
	}
}

func TestFailedMigrationSaysWhyAndCanBeRolledBack(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	_, err := connect(t, s.databaseURL).Exec(t.Context(), `INSERT INTO queueflow.migrations (version) VALUES (9999)`)
	require.NoError(t, err)

	schema := newResource(t, s.databaseURL)
	failed := schema.send(t, cfn.RequestCreate, "")
	require.Equal(t, cfn.StatusFailed, failed.Status)
	require.Contains(t, failed.Reason, "schema version 9999")
	require.Equal(t, cfn.StatusSuccess, schema.send(t, cfn.RequestDelete, failed.PhysicalResourceID).Status)
}

func TestBlockedMigrationAnswersBeforeItsDeadline(t *testing.T) {
	t.Parallel()
	s := deploy(t)
	_, err := connect(t, s.databaseURL).Exec(t.Context(), `BEGIN; LOCK queueflow.migrations`)
	require.NoError(t, err)

	config := configOf(t, "migrate", s.databaseURL)
	config.TimeoutSecs = 7
	answer := resource{emulator.NewFunction(t, config)}.send(t, cfn.RequestUpdate, "schema")
	require.Equal(t, cfn.StatusFailed, answer.Status)
	require.NotEmpty(t, answer.Reason)
}
