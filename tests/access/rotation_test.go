package access

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
	"github.com/queueflow/queueflow/tests/wire"
)

func TestOldAndNewSecretsWorkSideBySide(t *testing.T) {
	t.Parallel()
	const before, after = "the-secret-that-is-going", "the-secret,that-is-coming"
	server := harness.Start(t, testdb.New(t), "--worker-token=old, new", `--jwt-secret=the-secret-that-is-going, the-secret\,that-is-coming`)
	client := wire.Client{URL: server.URL}

	for _, token := range []string{"old", "new"} {
		client.As(token).Lease("q", M{}).OK(t)
	}
	for _, secret := range []string{before, after} {
		client.As(sign(t, secret, claimsOf("a", ""))).WhoAmI().OK(t)
	}
	for _, secret := range []string{"the-secret", "", harness.JWTSecret} {
		client.As(sign(t, secret, claimsOf("a", ""))).WhoAmI().Refused(t, http.StatusUnauthorized)
	}
}

func TestWithNoSecretNoJWTIsAccepted(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, testdb.New(t), "--jwt-secret=")
	wire.Client{URL: server.URL}.As(sign(t, "", claimsOf("a", ""))).WhoAmI().Refused(t, http.StatusUnauthorized)
}

func TestBadCredentialsStopTheServerWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	for flag, complaint := range map[string]string{
		"--jwt-secret=hunter2,and-the-rest-of-one-secret":      `\,`,
		"--worker-token=hunter2,,other":                        "blank",
		"--api-keys=hunter2":                                   "token:tenant",
		"--api-keys=hunter2:a,hunter2:b":                       "another key",
		"--database-url=postgres://u:hunter2@127.0.0.1:port/d": "database URL",
	} {
		_, err := harness.Launch(harness.Command(harness.Binary(t), databaseURL, flag))
		require.ErrorContains(t, err, complaint)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
