package local_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestPrintedCurlLineCreatesAJob(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") == "" {
		t.Skip("curl is not installed, so the printed line cannot be tried")
	}
	p := newProject(t)
	server := p.start()

	var created struct {
		JobID string `json:"job_id"`
	}
	reply := p.shell(curlLine(t, server))
	if err := json.Unmarshal([]byte(reply), &created); err != nil || created.JobID == "" {
		t.Fatalf("curl printed %s", reply)
	}
	p.wantClaimable(created.JobID)
}

// curlLine waits for the banner, which travels on another pipe than the log's "ready".
func curlLine(t *testing.T, server *harness.Server) string {
	t.Helper()
	wholeLine := regexp.MustCompile(`.*curl .*\n`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if line := wholeLine.FindString(server.Stdout()); line != "" {
			return line
		}
	}
	t.Fatalf("no curl line in the banner:\n%s", server.Stdout())
	return ""
}

func TestGeneratedCredentialsStayPrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	server := p.start()
	p.wantClaimable(p.enqueue())
	server.Stop()

	info, err := os.Stat(p.credentialsPath())
	check(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Errorf("the credentials file has mode %v, want 0600", mode)
	}
	if !strings.Contains(server.Stdout(), "credentials.env") {
		t.Errorf("the banner does not say where the credentials are:\n%s", server.Stdout())
	}

	password, err := os.ReadFile(filepath.Join(p.dataDir, "postgres", "password"))
	check(t, err)
	for name, secret := range map[string]string{
		"token":             p.credential("QUEUEFLOW_TOKEN"),
		"worker token":      p.credential("QUEUEFLOW_WORKER_TOKEN"),
		"database password": strings.TrimSpace(string(password)),
	} {
		if strings.Contains(server.Stdout()+server.Logs(), secret) {
			t.Errorf("the %s was printed, though not to a terminal", name)
		}
	}
}

func TestRunsAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	// The parents of t.TempDir may be closed to other users.
	home, err := os.MkdirTemp("/tmp", "queueflow-user-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(home)) })
	p := project{t: t, dir: home, dataDir: filepath.Join(home, "elsewhere")}

	cmd := p.command("--data-dir", "elsewhere")
	if os.Geteuid() == 0 {
		nobody := credentialOf(t, "nobody")
		check(t, os.Chown(home, int(nobody.Uid), int(nobody.Gid)))
		p.shell(`install -m 755 "$1" local`, cmd.Path)
		cmd.Path, cmd.SysProcAttr.Credential = filepath.Join(home, "local"), nobody
		cmd.Env = append(cmd.Env, "HOME="+home, "XDG_CACHE_HOME="+home)
	}
	harness.StartCommand(t, cmd)
	p.wantClaimable(p.enqueue())
}

func credentialOf(t *testing.T, name string) *syscall.Credential {
	t.Helper()
	u, err := user.Lookup(name)
	check(t, err)
	uid, err := strconv.ParseUint(u.Uid, 10, 32)
	check(t, err)
	gid, err := strconv.ParseUint(u.Gid, 10, 32)
	check(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
