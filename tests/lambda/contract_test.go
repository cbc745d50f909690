//go:build deployment

package lambda

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/queueflow/queueflow/shared/demo"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/lambda/emulator"
)

// Each process remembers for itself which tenant it served last, so turns are
// exact only among the claims that reach one environment.
const needsOneEnvironment = "^TestTenantsOnOneQueueTakeTurns$"

// The suite takes one URL and expects streams to be live, so those go to the
// events function, and all else to api. It needs most of the database's
// connections, so no other test runs beside it.
func TestContract(t *testing.T) {
	s := deploy(t)
	s.startDaemon(t)
	background(t, func(ctx context.Context) error { return demo.Run(ctx, s.lease.URL, harness.WorkerToken, "default") })

	harness.RunContract(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/events") {
			s.events.ServeHTTP(w, r)
		} else {
			s.api.ServeHTTP(w, r)
		}
	})), "-skip="+needsOneEnvironment)
}

func TestContractOfOneEnvironment(t *testing.T) {
	t.Parallel()
	s := deploy(t, func(c *emulator.Config) { c.Concurrency = 1 })
	harness.RunContract(t, s.api.URL, "-run="+needsOneEnvironment)
}
