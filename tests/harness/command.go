package harness

import (
	"os"
	"os/exec"
	"slices"
	"strings"
)

const apiKeys = AcmeToken + ":" + Acme + "," +
	AcmeReadOnlyToken + ":" + Acme + ":ro," +
	GlobexToken + ":" + Globex

// Command prepares a server on the given database with the default credentials.
// The defaults travel as variables, so any flag overrides them.
func Command(binary, databaseURL string, flags ...string) *exec.Cmd {
	cmd := BareCommand(binary, flags...)
	cmd.Env = append(cmd.Env,
		"DATABASE_URL="+databaseURL,
		"QUEUEFLOW_API_KEYS="+apiKeys,
		"QUEUEFLOW_WORKER_TOKEN="+WorkerToken,
		"QUEUEFLOW_JWT_SECRET="+JWTSecret,
	)
	return cmd
}

// BareCommand prepares a server as a newcomer would start it, with no database
// and no credentials, but on free ports.
func BareCommand(binary string, flags ...string) *exec.Cmd {
	cmd := exec.Command(binary, flags...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isServerSetting),
		"QUEUEFLOW_API_PORT=0",
		"QUEUEFLOW_METRICS_PORT=0",
		"GORACE=atexit_sleep_ms=0", // The race detector otherwise delays every exit by a second.
	)
	cmd.SysProcAttr = processAttributes()
	return cmd
}

func isServerSetting(variable string) bool {
	return strings.HasPrefix(variable, "QUEUEFLOW_") || strings.HasPrefix(variable, "DATABASE_URL=") ||
		strings.HasPrefix(variable, "OTEL_")
}
