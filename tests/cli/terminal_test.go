package cli_test

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	queueflow "github.com/queueflow/queueflow/sdk/go"
)

// screen returns all that a command writes to a terminal.
func (s shell) screen(args ...string) string {
	cmd := s.command(args...)
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	require.NoError(s.t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // a closed terminal reads as an error
	require.NoError(s.t, cmd.Wait(), "%s", shown)
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestATerminalGetsTablesAndProgress(t *testing.T) {
	f := setup(t)
	create := []string{"job", "create", "--file", f.write("jobs", `{"task_name": "resize"}`)}
	require.Regexp(t, `(?s)Creating.*created +1\n`, f.screen(create...))
	require.Regexp(t, `^ID +QUEUE +TASK +STATUS +CREATED_AT\n\S{36}  default  resize  pending  \S+\n$`, f.screen("job", "list"))
	require.Equal(t, "tenant  default\naccess  read_write\n", f.screen("whoami"))
	require.JSONEq(t, `{"tenant": "default", "access": "read_write"}`, f.screen("whoami", "-o", "json"))
	_, _, stderr := f.run(append(create, "--idempotency-key", "piped")...)
	require.Empty(t, stderr)
}

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	f := setup(t)
	const hostile = "\x1b]0;x\x07\u009b2J\u202e\x7f\r"
	worker := f.work(`printf 'a\033[2J\rb\tc\n' >&2; exit 65`)
	id := f.enqueue(queueflow.JobSpec{Task: "t\u202e", Payload: map[string]string{hostile: hostile}})
	f.await(id)
	require.NoError(t, worker.Terminate())

	shown := worker.Logs()
	for _, command := range []string{"job get " + id, "job list", "job attempts " + id, "dlq list", "dlq groups"} {
		shown += f.screen(strings.Fields(command)...) + f.screen(strings.Fields(command+" -o json")...)
	}
	require.Contains(t, shown, `t\u202e`)
	require.False(t, strings.ContainsAny(shown, "\x1b\x07\u009b\u202e\x7f\r"), "%q", shown)
	require.Equal(t, hostile, read[struct{ Payload map[string]string }](f.shell, "job", "get", id).Payload[hostile])
}

func TestHelpAndCompletionFollowTheCommands(t *testing.T) {
	s := newShell(t)
	require.Contains(t, s.ok(), "Exit status: 0 done")
	require.Contains(t, s.ok("dlq"), "dlq replay-many")
	for line, want := range map[string][]string{
		"queueflow wo":                  {"work", "workflow"},
		"queueflow job cancel-many --s": {"--server-url", "--status"},
		"queueflow job list --status r": {"running", "retrying"},
	} {
		require.ElementsMatch(t, want, strings.Fields(s.with("COMP_LINE="+line).ok()), line)
	}

	bash := exec.Command("bash", "-c", `eval "$1"; complete -p queueflow`, "bash", s.ok("completion", "bash"))
	registered, err := bash.Output()
	require.NoError(t, err)
	require.Regexp(t, `-C '?`+filepath.Base(binary), string(registered))
}
