package harness

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

const readyLine = `{"msg":"ready","api_url":"http://127.0.0.1:1","metrics_url":"http://127.0.0.1:2"}`

// logging is a stand-in server that logs the given lines and then idles.
func logging(lines ...string) *exec.Cmd {
	return exec.Command("sh", append([]string{"-c", `printf '%s\n' "$@" >&2; exec sleep 600`, "sh"}, lines...)...)
}

func TestFault(t *testing.T) {
	for line, want := range map[string]bool{
		"WARNING: DATA RACE":                                        true,
		"panic: runtime error":                                      true,
		"fatal error: concurrent map writes":                        true,
		`{"level":"ERROR","msg":"http: panic serving 127.0.0.1:5"}`: true,
		`{"msg":"request failed","error":"panic: nil map"}`:         true,
		`{"level":"INFO","msg":"job failed","task":"panic"}`:        false,
	} {
		p, err := Launch(logging(line, readyLine))
		if err != nil {
			t.Fatal(err)
		}
		p.Kill()
		if got := p.Fault() != nil; got != want {
			t.Errorf("%s: fault = %v, want %v", line, got, want)
		}
	}
}

func TestLaunchExplainsAnEarlyExit(t *testing.T) {
	_, err := Launch(exec.Command("sh", "-c", "echo no database >&2; exit 3"))
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != 3 || !strings.Contains(err.Error(), "no database") {
		t.Errorf("Launch: %v, want exit status 3 and the logs", err)
	}
}
