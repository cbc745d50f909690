package contract

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/wire"
)

// route is one request, with a body that would be accepted.
type route struct {
	method, path string
	body         any
}

func (r route) send(c wire.Client) wire.Reply[wire.Object] {
	return c.Send(r.method, wire.Prefix+r.path, r.body)
}

func (r route) writes() bool { return r.method != http.MethodGet }

func tenantRoutes(q wire.Queue, letter wire.DeadLetter) []route {
	return append(ownerRoutes(letter),
		route{"POST", "/jobs", q.Job()},
		route{"POST", "/jobs/batch", M{"jobs": q.Jobs(1)}},
		route{"POST", "/jobs/each", M{"jobs": q.Jobs(1)}},
		route{"POST", "/jobs/cancel", M{}},
		route{"POST", "/jobs/delete", M{"queue": q.Name}},
		route{"POST", "/dlq/replay", M{}},
		route{"POST", "/queues/" + q.Name + "/pause", nil},
		route{"POST", "/queues/" + q.Name + "/resume", nil},
		route{"PUT", "/queues/" + q.Name + "/settings", M{}},
		route{"PUT", "/queues/" + q.Name + "/keys/a", M{"concurrency": 1}},
		route{"DELETE", "/queues/" + q.Name + "/keys/a", nil},
		route{"GET", "/queues/" + q.Name + "/settings", nil},
		route{"GET", "/queues/" + q.Name + "/keys/a", nil},
		route{"GET", "/queues/" + q.Name + "/events?after=0", nil},
		route{"GET", "/jobs", nil},
		route{"GET", "/dlq", nil},
		route{"GET", "/dlq/groups", nil},
		route{"GET", "/queues", nil},
		route{"GET", "/stats", nil},
		route{"GET", "/tasks", nil},
		route{"GET", "/whoami", nil},
	)
}

// ownerRoutes name a dead letter or its job.
func ownerRoutes(letter wire.DeadLetter) []route {
	job, dlq := "/jobs/"+letter.JobID, fmt.Sprint("/dlq/", letter.ID)
	return []route{
		{"GET", job, nil},
		{"GET", job + "/attempts", nil},
		{"GET", job + "/explain", nil},
		{"GET", job + "/wait", nil},
		{"GET", job + "/events", nil},
		{"POST", job + "/cancel", nil},
		{"GET", dlq, nil},
		{"POST", dlq + "/replay", nil},
		{"POST", job + "/promote", nil},
		{"DELETE", job, nil},
		{"DELETE", dlq, nil},
	}
}

func workerRoutes(q wire.Queue, id string) []route {
	return []route{
		{"POST", "/queues/" + q.Name + "/lease", M{}},
		{"POST", "/queues/" + q.Name + "/exchange", M{}},
		{"POST", "/jobs/" + id + "/heartbeat", M{"lease_token": unknownID, "extend_secs": 30}},
		{"POST", "/jobs/" + id + "/complete", M{"lease_token": unknownID}},
		{"POST", "/jobs/" + id + "/fail", M{"lease_token": unknownID, "error": "boom"}},
	}
}

func TestEveryRouteNeedsAKnownToken(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letter := bury(t, q)
	for _, route := range slices.Concat(tenantRoutes(q, letter), workerRoutes(q, letter.JobID)) {
		for _, token := range []string{"", "unknown"} {
			route.send(target.anonymous.As(token)).Refused(t, http.StatusUnauthorized, "unauthorized")
		}
	}
}

func TestTenantsAndWorkersKeepToTheirOwnRoutes(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	letter := bury(t, q)
	for _, route := range tenantRoutes(q, letter) {
		route.send(q.Worker).Refused(t, http.StatusForbidden, "access denied")
	}
	for _, route := range workerRoutes(q, letter.JobID) {
		route.send(q.Tenant).Refused(t, http.StatusForbidden, "access denied")
	}
}

func TestReadOnlyTokenReadsEverythingAndChangesNothing(t *testing.T) {
	t.Parallel()
	q := queueWith(t, withEvents)
	q.SetKey(t, "a", M{"concurrency": 2})
	letter := bury(t, q)
	before := q.Tenant.Stats().OK(t)
	reader := readerOf(t, q.Tenant)

	for _, route := range slices.Concat(tenantRoutes(q, letter), workerRoutes(q, letter.JobID)) {
		switch {
		case route.writes():
			route.send(reader).Refused(t, http.StatusForbidden)
		case strings.HasSuffix(route.path, "/events?after=0"):
			require.Equal(t, letter.JobID, reader.Feed(t, q.Name, "after=0").Next(t, 1)[0].JobID)
		case strings.HasSuffix(route.path, "/events"):
			require.Equal(t, wire.Failed, reader.Watch(t, letter.JobID).Next(t).Status)
		default:
			route.send(reader).OK(t)
		}
	}
	require.Equal(t, before, q.Tenant.Stats().OK(t))
}

func TestAnotherTenantsResourcesAreForbiddenAndUnlisted(t *testing.T) {
	t.Parallel()
	letter := bury(t, newQueue(t))
	stranger := newTenant(t)

	for _, route := range ownerRoutes(letter) {
		route.send(stranger).Refused(t, http.StatusForbidden, "access denied")
	}
	requireNothingStored(t, stranger)
	require.Empty(t, stranger.DeadLetters("").OK(t).DeadLetters)
	require.Empty(t, stranger.Queues().OK(t).Queues)
}

func TestCredentialsAreCheckedBeforeTheBody(t *testing.T) {
	t.Parallel()
	target.anonymous.Create(wire.Verbatim("{")).Refused(t, http.StatusUnauthorized)
	newQueue(t).Worker.Create(wire.Verbatim("{")).Refused(t, http.StatusForbidden)
}

func TestOnlyTheBearerSchemeIsAccepted(t *testing.T) {
	t.Parallel()
	token := newTenant(t).Token
	target.anonymous.With("Authorization", "Bearer   "+token).WhoAmI().OK(t)
	for _, header := range []string{token, "bearer " + token, "Basic " + token, "Bearer", "Bearer" + token} {
		target.anonymous.With("Authorization", header).WhoAmI().Refused(t, http.StatusUnauthorized)
	}
}

func TestAPIKeysCarryTheirTenantAndAccess(t *testing.T) {
	t.Parallel()
	for token, identity := range target.apiKeys {
		require.Equal(t, identity, target.anonymous.As(token).WhoAmI().OK(t))
		target.anonymous.As(token+"x").WhoAmI().Refused(t, http.StatusUnauthorized)

		// An empty request gets as far as validation only with write access.
		refusal := http.StatusBadRequest
		if identity.Access == "read_only" {
			refusal = http.StatusForbidden
		}
		target.anonymous.As(token).Create(M{}).Refused(t, refusal)
	}
}

func TestJWTIsReadOnlyWithReadButNotWrite(t *testing.T) {
	t.Parallel()
	for scope, access := range map[string]wire.Access{
		"":             "read_write",
		"read":         "read_only",
		"profile read": "read_only",
		"read write":   "read_write",
		"write":        "read_write",
		"reader":       "read_write",
	} {
		claims := freshClaims()
		claims["scope"] = scope
		identity := target.anonymous.As(sign(t, claims)).WhoAmI().OK(t)
		require.Equal(t, wire.Identity{Tenant: claims["sub"].(string), Access: access}, identity, "scope %q", scope)
	}
}

func TestJWTClaimsAreEnforced(t *testing.T) {
	t.Parallel()
	now := time.Now().Unix()
	for name, test := range map[string]struct {
		claims jwt.MapClaims
		status int
	}{
		"expired within the leeway": {jwt.MapClaims{"sub": "a", "exp": now - 5}, http.StatusOK},
		"not yet valid":             {jwt.MapClaims{"sub": "a", "exp": now + 900, "nbf": now + 600}, http.StatusUnauthorized},
		"expired":                   {jwt.MapClaims{"sub": "a", "exp": now - 600}, http.StatusUnauthorized},
		"no expiry":                 {jwt.MapClaims{"sub": "a"}, http.StatusUnauthorized},
		"no subject":                {jwt.MapClaims{"exp": now + 900}, http.StatusUnauthorized},
		"unstorable subject":        {jwt.MapClaims{"sub": "a\x00", "exp": now + 900}, http.StatusUnauthorized},
		"an audience":               {jwt.MapClaims{"sub": "a", "exp": now + 900, "aud": "b"}, http.StatusUnauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.status, target.anonymous.As(sign(t, test.claims)).Stats().Status)
		})
	}
}

func TestJWTMustBeSignedWithHS256AndTheSecret(t *testing.T) {
	t.Parallel()
	for _, token := range []string{
		signWith(t, jwt.SigningMethodHS256, []byte("another secret"), freshClaims()),
		signWith(t, jwt.SigningMethodHS512, []byte(target.jwtSecret), freshClaims()),
		signWith(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, freshClaims()),
	} {
		target.anonymous.As(token).WhoAmI().Refused(t, http.StatusUnauthorized)
	}
}
