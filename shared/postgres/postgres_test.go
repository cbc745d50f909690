package postgres

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestNewServer(t *testing.T) {
	// When the test runs as root, PostgreSQL's user cannot enter this folder.
	private := t.TempDir()
	check(t, os.Chmod(private, 0o700))
	t.Chdir(private)
	dir := filepath.Join("my data", "it's here")
	s := start(t, Options{Dir: dir, Settings: map[string]string{"max_connections": "17", "listen_addresses": "localhost"}})

	t.Run("is durable, UTF8 and on loopback only", func(t *testing.T) {
		for setting, want := range map[string]string{
			"fsync":                   "on",
			"synchronous_commit":      "on",
			"server_encoding":         "UTF8",
			"listen_addresses":        "127.0.0.1",
			"unix_socket_directories": "",
			"max_connections":         "17",
		} {
			if got := query(t, s.URL(), "SHOW "+setting); got != want {
				t.Errorf("%s = %q, want %q", setting, got, want)
			}
		}
	})

	t.Run("refuses a wrong password", func(t *testing.T) {
		u, err := url.Parse(s.URL())
		check(t, err)
		u.User = url.UserPassword(superuser, "postgres")
		_, err = pgx.Connect(t.Context(), u.String())
		wantError(t, err, "password authentication failed")
	})

	t.Run("keeps its files private", func(t *testing.T) {
		for path, want := range map[string]os.FileMode{private: 0o700, dir: 0o700, filepath.Join(dir, "password"): 0o600} {
			if got := permissions(t, path); got != want {
				t.Errorf("%s has mode %v, want %v", path, got, want)
			}
		}
	})

	t.Run("is out of reach of Ctrl-C", func(t *testing.T) {
		group, err := syscall.Getpgid(s.postmaster.pid())
		check(t, err)
		if group == syscall.Getpgrp() {
			t.Error("PostgreSQL shares our process group")
		}
	})

	t.Run("has its folder to itself", func(t *testing.T) {
		if _, err := Start(t.Context(), Options{Dir: dir}); !errors.Is(err, ErrInUse) {
			t.Errorf("second Start: %v, want ErrInUse", err)
		}
		query(t, s.URL(), "SELECT 'still running'")
	})
}

func TestRestart(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	dataPath := filepath.Join(opts.Dir, "data")
	first := start(t, opts)
	query(t, first.URL(), "CREATE TABLE notes AS SELECT 'kept' AS note")
	check(t, first.Stop())

	restart := func(t *testing.T) *Server {
		t.Helper()
		s := start(t, opts)
		if got := query(t, s.URL(), "SELECT note FROM notes"); got != "kept" {
			t.Errorf("note = %q after a restart", got)
		}
		return s
	}

	t.Run("after a stop", func(t *testing.T) {
		s := restart(t)
		check(t, s.Stop())
		<-s.Done()
	})

	t.Run("after a failed start", func(t *testing.T) {
		_, err := Start(t.Context(), Options{Dir: opts.Dir, Settings: map[string]string{"no_such_setting": "1"}})
		wantError(t, err, "no_such_setting")
		restart(t)
	})

	t.Run("stops an orphan", func(t *testing.T) {
		c, err := openCluster(t.Context(), opts.Dir, opts)
		check(t, err)
		defer c.install.release()
		orphan, _, err := c.serveOnFreePort(t.Context(), nil)
		check(t, err)
		defer orphan.signal(syscall.SIGINT)

		restart(t)
		check(t, orphan.wait())
	})

	t.Run("after a crash, sparing the pid's new owner", func(t *testing.T) {
		crashed := restart(t)
		crashed.postmaster.signal(syscall.SIGKILL)
		<-crashed.Done()
		wantError(t, crashed.Stop(), "killed")

		cmd := exec.Command("sleep", "600")
		owner, err := chooseAccount(dataPath)
		check(t, err)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner.borrowed}
		bystander, err := spawn(cmd)
		check(t, err)
		defer bystander.signal(syscall.SIGKILL)
		pidPath := filepath.Join(dataPath, pidFileName)
		stale, err := os.ReadFile(pidPath)
		check(t, err)
		_, rest, _ := strings.Cut(string(stale), "\n")
		check(t, os.WriteFile(pidPath, []byte(strconv.Itoa(bystander.pid())+"\n"+rest), 0o600))

		restart(t)
		bystander.signal(syscall.SIGTERM)
		wantError(t, bystander.wait(), "terminated")
	})
}

func TestCancelledStartLeavesNoCluster(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	if _, err := Start(ctx, Options{Dir: dir}); !errors.Is(err, context.Canceled) {
		t.Fatalf("Start: %v, want context.Canceled", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "data")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("data directory: %v, want none", err)
	}
}

func TestDataFromAnotherMajorIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	versionPath := filepath.Join(dir, "data", "PG_VERSION")
	check(t, os.Mkdir(filepath.Dir(versionPath), 0o700))
	check(t, os.WriteFile(versionPath, []byte("99\n"), 0o600))

	_, err := Start(t.Context(), Options{Dir: dir})
	wantError(t, err, "needs PostgreSQL 99")
	if got, _ := readLine(versionPath); got != "99" {
		t.Errorf("PG_VERSION = %q, want it untouched", got)
	}
}

func TestMakeReadable(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "cache")
	program, manual := filepath.Join(root, "program"), filepath.Join(root, "manual")
	check(t, os.Mkdir(root, 0o700))
	check(t, os.WriteFile(program, nil, 0o700))
	check(t, os.WriteFile(manual, nil, 0o600))

	check(t, makeReadable(root))
	for path, want := range map[string]os.FileMode{root: 0o755, program: 0o755, manual: 0o644} {
		if got := permissions(t, path); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	s, err := Start(t.Context(), opts)
	check(t, err)
	t.Cleanup(func() { _ = s.Stop() })
	return s
}

// query returns the first value of the result, if there is one.
func query(t *testing.T, databaseURL, sql string) (value string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	check(t, err)
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), sql).Scan(&value); !errors.Is(err, pgx.ErrNoRows) {
		check(t, err)
	}
	return value
}

func permissions(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info.Mode().Perm()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one mentioning %q", err, text)
	}
}
