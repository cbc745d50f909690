package local_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"testing"
)

func TestRefusesADataFolderInUse(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.start()
	id := p.enqueue()

	p.wantRefusal(nil, ".queueflow", "in use")

	p.wantClaimable(id) // The first server and its credentials file are unharmed.
}

func TestRefusesABusyPort(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--api-port", "--metrics-port"} {
		t.Run(flag, func(t *testing.T) {
			taken, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			defer taken.Close()
			_, port, err := net.SplitHostPort(taken.Addr().String())
			check(t, err)

			p := newProject(t)
			p.wantRefusal([]string{flag, port}, flag, port, "in use")
			if _, err := os.Stat(p.pidFilePath()); !errors.Is(err, fs.ErrNotExist) {
				t.Error("the refused server left PostgreSQL running")
			}
		})
	}
}

func TestRefusesAPublicHostWithoutCredentials(t *testing.T) {
	t.Parallel()
	for name, credentials := range map[string][]string{
		"none":            nil,
		"no worker token": {"--api-keys", "a-token-for-acme-only:acme"},
		"no tenant key":   {"--worker-token", "a-token-for-the-workers"},
	} {
		t.Run(name, func(t *testing.T) {
			newProject(t).wantRefusal(append(credentials, "--host", "0.0.0.0"), "--host", "--worker-token", "--api-keys")
		})
	}
}
