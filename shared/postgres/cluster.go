package postgres

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cluster is a folder with an initialised data directory, and the means to run it.
type cluster struct {
	dir      string
	account  account
	install  installation
	password string
}

func (c *cluster) dataPath() string     { return filepath.Join(c.dir, "data") }
func (c *cluster) passwordPath() string { return filepath.Join(c.dir, "password") }
func (c *cluster) logPath() string      { return filepath.Join(c.dir, "postgres.log") }

// openCluster opens the cluster in dir, or creates it. The caller holds the
// folder's lock, and releases the installation when done.
func openCluster(ctx context.Context, dir string, opts Options) (*cluster, error) {
	c := &cluster{dir: dir}
	major, err := readLine(filepath.Join(c.dataPath(), "PG_VERSION"))
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	if c.account, err = chooseAccount(c.dataPath()); err != nil {
		return nil, err
	}
	if c.install, err = findInstallation(ctx, c.account, cmp.Or(major, opts.Major)); err != nil {
		return nil, err
	}
	switch {
	case !isNew:
		c.password, err = readLine(c.passwordPath())
	case opts.StandbyOf != "":
		err = c.copyFrom(ctx, opts.StandbyOf)
	default:
		err = c.create(ctx)
	}
	if err != nil {
		c.install.release()
		return nil, err
	}
	return c, nil
}

func (c *cluster) create(ctx context.Context) error {
	c.password = rand.Text()
	if err := writeSecret(c.passwordPath(), c.password); err != nil {
		return err
	}
	password, err := c.account.adopt(c.passwordPath())
	if err != nil {
		return err
	}
	defer password.Close()
	return c.fill(ctx, "initdb", func(cmd *exec.Cmd) {
		cmd.Args = append(cmd.Args, "--username="+superuser, "--pwfile=/dev/fd/4", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale")
		cmd.ExtraFiles = append(cmd.ExtraFiles, password)
	})
}

func (c *cluster) copyFrom(ctx context.Context, primaryURL string) error {
	primary, err := url.Parse(primaryURL)
	if err != nil {
		return errors.New("the primary's URL is malformed") // err would quote the password
	}
	c.password, _ = primary.User.Password()
	if err := writeSecret(c.passwordPath(), c.password); err != nil {
		return err
	}
	return c.fill(ctx, "pg_basebackup", func(cmd *exec.Cmd) {
		cmd.Args = append(cmd.Args, "--host="+primary.Hostname(), "--port="+primary.Port(), "--username="+superuser,
			"--write-recovery-conf", "--checkpoint=fast", "--no-manifest", "--no-sync") // a standby syncs as it starts
		cmd.Env = append(cmd.Env, "PGPASSWORD="+c.password)
	})
}

// fill has a program write the data directory in a scratch folder and renames
// the result, so that an interrupted first start never leaves half a cluster.
func (c *cluster) fill(ctx context.Context, program string, prepare func(*exec.Cmd)) error {
	scratchPath, err := os.MkdirTemp(c.dir, program+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratchPath)
	scratch, err := c.account.adopt(scratchPath)
	if err != nil {
		return err
	}
	defer scratch.Close()

	var output bytes.Buffer
	cmd := c.account.commandIn(scratch, c.install.program(program))
	prepare(cmd)
	cmd.Stderr = &output
	if err := run(ctx, cmd); err != nil {
		return fmt.Errorf("%s in %s: %w\n%s", program, c.dir, err, bytes.TrimSpace(output.Bytes()))
	}
	return os.Rename(scratchPath, c.dataPath())
}

// writeSecret syncs the file: a cluster that outlived its password would be lost.
func writeSecret(path, secret string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, secret)
	return errors.Join(err, f.Sync(), f.Close())
}

func readLine(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), err
}
