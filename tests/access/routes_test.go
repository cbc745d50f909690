package access

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

type audience int

const (
	tenants audience = iota
	workers
	anyone
)

var audiences = map[string]audience{
	"POST /queues/{queue}/exchange": workers, "POST /queues/{queue}/lease": workers,
	"POST /jobs/{id}/heartbeat": workers, "POST /jobs/{id}/complete": workers, "POST /jobs/{id}/fail": workers,
	"GET /health": anyone, "GET /ready": anyone, "GET /openapi.json": anyone, "GET /openapi.yaml": anyone, "GET /docs": anyone,
}

type route struct{ method, template string }

func (r route) String() string     { return r.method + " " + strings.TrimPrefix(r.template, wire.Prefix) }
func (r route) audience() audience { return audiences[r.String()] }
func (r route) streams() bool      { return strings.HasSuffix(r.template, "/events") }

func routesOf(t *testing.T, server *harness.Server) (routes []route) {
	t.Helper()
	spec, err := wire.Client{URL: server.URL}.FetchSpec()
	require.NoError(t, err)
	for template, operations := range spec.Paths {
		for method := range operations {
			routes = append(routes, route{strings.ToUpper(method), template})
		}
	}
	slices.SortFunc(routes, func(a, b route) int { return strings.Compare(a.String(), b.String()) })
	require.Greater(t, len(routes), 50)
	return routes
}

// body is one that the route accepts. Bulk actions get the widest filter that they allow.
func (e estate) body(r route) any {
	switch r.String() {
	case "POST /jobs":
		return e.Job()
	case "POST /jobs/batch", "POST /jobs/each":
		return M{"jobs": e.Jobs(1)}
	case "POST /jobs/delete":
		return M{"queue": e.Name}
	case "POST /workflows":
		return wire.Define(wire.Gate("go"))
	case "POST /workflows/each":
		return M{"workflows": []M{wire.Define(wire.Gate("go"))}}
	case "POST /cron":
		return e.Timed("0 0 2 2 *", M{"name": "another"})
	case "PUT /cron/by-name/{name}":
		return e.Timed("0 0 2 2 *")
	case "PUT /queues/{queue}/keys/{key}":
		return M{"concurrency": 1}
	}
	switch {
	case r.audience() == workers:
		return M{"lease_token": e.lease.Token, "extend_secs": 30, "error": "boom"}
	case r.method == http.MethodPost || r.method == http.MethodPut:
		return M{}
	}
	return nil
}

type answer struct {
	status int
	body   string
}

func (e estate) call(t *testing.T, caller wire.Client, r route) answer {
	t.Helper()
	path := e.path(t, r.template)
	if r.streams() {
		reply, err := caller.Glimpse(path + "?after=0")
		require.NoError(t, err)
		return answer{reply.Status, string(reply.Body)}
	}
	reply := caller.Send(r.method, path, e.body(r))
	return answer{reply.Status, string(reply.Body)}
}

func (a answer) admitted() bool {
	return a.status > 0 && a.status < http.StatusBadRequest || a.status == http.StatusConflict
}

func TestEveryRouteAdmitsOnlyItsAudience(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, testdb.New(t))
	routes := routesOf(t, server)
	for _, r := range routes {
		t.Run(r.String(), func(t *testing.T) {
			e := newEstate(t, server)
			if r.audience() == anyone {
				reply := e.call(t, e.Tenant.As(""), r)
				require.Equal(t, http.StatusOK, reply.status)
				require.NotContains(t, reply.body, private)
				return
			}
			before := e.inventory(t, routes)
			e.refuseOutsiders(t, r)
			require.Equal(t, before, e.inventory(t, routes))

			// The refusals mean something only if the same request works for the right caller.
			insider := map[audience]wire.Client{tenants: e.Tenant, workers: e.Worker}[r.audience()]
			reply := e.call(t, insider, r)
			require.True(t, reply.admitted(), "%d %s", reply.status, reply.body)
		})
	}
}

func (e estate) refuseOutsiders(t *testing.T, r route) {
	t.Helper()
	refused := func(caller wire.Client, status int) {
		t.Helper()
		reply := e.call(t, caller, r)
		require.Equal(t, status, reply.status, reply.body)
		require.NotContains(t, reply.body, private)
	}
	for _, token := range []string{"", "unknown", "qfk_unknown", sign(t, "another secret", claimsOf("a", ""))} {
		refused(e.Tenant.As(token), http.StatusUnauthorized)
	}
	if r.audience() == workers {
		refused(e.Tenant, http.StatusForbidden)
		refused(e.reader, http.StatusForbidden)
		return
	}

	refused(e.Worker, http.StatusForbidden)
	if r.method == http.MethodGet {
		require.Equal(t, http.StatusOK, e.call(t, e.reader, r).status)
	} else {
		refused(e.reader, http.StatusForbidden)
	}
	stranger := e.Tenant.As(newTenantToken(t))
	if strings.Contains(r.template, "{id}") {
		refused(stranger, http.StatusForbidden)
		return
	}
	// Names are each tenant's own, so the stranger acts on its own, empty, things.
	reply := e.call(t, stranger, r)
	require.Less(t, reply.status, http.StatusInternalServerError)
	for _, owned := range []string{private, `:4711`, e.ids["jobs"], e.ids["workflows"], e.ids["cron"]} {
		require.NotContains(t, reply.body, owned)
	}
}
