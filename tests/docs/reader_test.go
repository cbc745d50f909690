package docs_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/harness"
)

// patience bounds one example. Only a hung one should reach it.
const patience = time.Minute

// reader has what someone who followed the README has: a server that made its
// own credentials, the example worker, and a shell in the server's folder that
// has the queueflow command.
type reader struct {
	t         *testing.T
	dir       string
	database  *pgx.Conn
	addresses *strings.Replacer // from the default ports to this server's
	keyboard  io.Writer
	screen    *os.File
}

func newReader(t *testing.T) *reader {
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") == "" {
		t.Skip("curl is not installed, so the examples cannot be tried")
	}
	r := &reader{t: t, dir: t.TempDir()}
	databaseURL := testdb.New(t)
	local := r.command(harness.Binary(t))
	local.Env = append(local.Env, "DATABASE_URL="+databaseURL)
	server := harness.StartCommand(t, local)
	r.addresses = strings.NewReplacer(
		"http://127.0.0.1:8000", server.URL, "http://localhost:8000", server.URL,
		"http://127.0.0.1:9090", server.MetricsURL, "http://localhost:9090", server.MetricsURL)

	worker, err := exampleWorker()
	check(t, err)
	r.start(r.command("bash", "-c", `. .queueflow/credentials.env && exec "$0"`, worker))

	r.database, err = pgx.Connect(t.Context(), databaseURL)
	check(t, err)
	t.Cleanup(func() { _ = r.database.Close(context.Background()) })

	queueflow, err := command()
	check(t, err)
	shell := r.command("bash", "-eu")
	shell.Env = append(shell.Env, "PATH="+filepath.Dir(queueflow)+":"+os.Getenv("PATH"), "QUEUEFLOW_DATABASE_URL="+databaseURL)
	r.keyboard, err = shell.StdinPipe()
	check(t, err)
	screen, output, err := os.Pipe()
	check(t, err)
	defer output.Close()
	t.Cleanup(func() { _ = screen.Close() })
	r.screen, shell.Stdout, shell.Stderr = screen, output, output
	r.start(shell)
	return r
}

func (r *reader) command(program string, args ...string) *exec.Cmd {
	cmd := harness.BareCommand(program, args...)
	cmd.Dir, cmd.Env = r.dir, append(cmd.Env, "no_proxy=127.0.0.1")
	return cmd
}

// start runs cmd until the test ends.
func (r *reader) start(cmd *exec.Cmd) {
	check(r.t, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Process.Kill() // the shell has gone already if an example failed
		_ = cmd.Wait()
	})
}

// follow runs the examples in order. It stops at the first that goes wrong,
// since the rest build on it.
func (r *reader) follow(examples []example) error {
	for _, e := range examples {
		run := r.shell
		if e.language == "sql" {
			run = r.query
		}
		printed, err := run(e.text)
		if err != nil {
			return fmt.Errorf("line %d: the example failed: %w\n%s", e.line, err, printed)
		}
		if !matches(e.shown, printed) {
			return fmt.Errorf("line %d: the page shows\n%s\nbut the example printed\n%s", e.line, e.shown, printed)
		}
	}
	return nil
}

// shell returns what a script prints, errors included. A NUL marks its end.
func (r *reader) shell(script string) (string, error) {
	check(r.t, os.WriteFile(filepath.Join(r.dir, "example.sh"), []byte(r.addresses.Replace(script)), 0o600))
	check(r.t, r.screen.SetReadDeadline(time.Now().Add(patience)))
	if _, err := io.WriteString(r.keyboard, ". ./example.sh </dev/null; printf '\\0'\n"); err != nil {
		return "", err
	}
	printed, err := bufio.NewReader(r.screen).ReadString(0)
	if err != nil {
		return printed, fmt.Errorf("a command exited with an error or hung (%w)", err)
	}
	return strings.TrimSuffix(printed, "\x00"), nil
}

// query returns each result's column names and rows, with | between the values.
func (r *reader) query(sql string) (string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	results, err := r.database.PgConn().Exec(ctx, sql).ReadAll()
	var lines []string
	for _, result := range results {
		var names []string
		for _, field := range result.FieldDescriptions {
			names = append(names, field.Name)
		}
		lines = append(lines, strings.Join(names, " | "))
		for _, row := range result.Rows {
			values := make([]string, len(row))
			for i, value := range row {
				values[i] = string(value)
			}
			lines = append(lines, strings.Join(values, " | "))
		}
	}
	return strings.Join(lines, "\n"), err
}
