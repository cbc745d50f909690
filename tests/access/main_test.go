// Package access checks who may do what. Its routes come from the server's own table, through the
// OpenAPI document, so a new route is tested as a tenant's unless this package is told otherwise.
package access

import (
	"crypto/rand"
	"os"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestMain(m *testing.M) {
	wire.Overlap(6)
	os.Exit(harness.Main(m))
}

type M = wire.M

func sign(t *testing.T, secret string, claims jwt.MapClaims) string {
	t.Helper()
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
	require.NoError(t, err)
	return token
}

func claimsOf(tenant, scope string) jwt.MapClaims {
	return jwt.MapClaims{"sub": tenant, "scope": scope, "exp": time.Now().Add(time.Hour).Unix()}
}

func newTenantToken(t *testing.T) string {
	t.Helper()
	return sign(t, harness.JWTSecret, claimsOf(rand.Text(), ""))
}
