package contract

import (
	"net/http"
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

// Package access does this for every route.
func TestEachKindOfTokenKeepsToItsOwn(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	id := q.Enqueue(t)
	reader, stranger := readerOf(t, q.Tenant), newTenant(t)

	target.anonymous.Job(id).Refused(t, http.StatusUnauthorized, "unauthorized")
	q.Worker.Job(id).Refused(t, http.StatusForbidden, "access denied")
	q.Tenant.Lease(q.Name, M{}).Refused(t, http.StatusForbidden, "access denied")
	stranger.Job(id).Refused(t, http.StatusForbidden, "access denied")
	reader.Cancel(id).Refused(t, http.StatusForbidden, "access denied")
	require.Equal(t, wire.Pending, reader.Job(id).OK(t).Status)
	requireNothingStored(t, stranger)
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
