package main

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/queueflow/queueflow/cmd/queueflow/internal/output"
	queueflow "github.com/queueflow/queueflow/sdk/go"
	"github.com/queueflow/queueflow/shared/config"
)

// localServer finds the files of a server that was started in this folder or above it.
type localServer struct {
	DataDir string `env:"QUEUEFLOW_DATA_DIR" default:".queueflow" placeholder:"DIR" predictor:"file" help:"A local server's folder, looked for here and in each parent. Default: .queueflow."`
}

// find returns the path of a file in the nearest data folder that has it, or "". Another user's
// folder does not count: whoever can write to /tmp must not choose where our jobs go.
func (l *localServer) find(name string) string {
	for dir, _ := os.Getwd(); ; dir = filepath.Dir(dir) {
		data := l.DataDir
		if !filepath.IsAbs(data) {
			data = filepath.Join(dir, data)
		}
		if path := filepath.Join(data, name); isOurs(data) && isOurs(path) {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func isOurs(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// endpoint is the flags that name a server.
type endpoint struct {
	ServerURL string `env:"QUEUEFLOW_SERVER_URL" placeholder:"URL" help:"The server. Default: the local one's, else http://localhost:8000."`
	localServer
}

// resolve fills in a URL and a token from a local server's credentials. A token is sent only where
// its giver meant it to go: the file's to the file's URL, and the user's never to another machine
// on the word of a file alone.
func (e *endpoint) resolve(token string, pick func(config.Credentials) string) (address, _ string, err error) {
	if e.ServerURL != "" && token != "" {
		return e.ServerURL, token, nil
	}
	path := e.find(config.CredentialsFile)
	if path == "" {
		return e.ServerURL, token, nil
	}
	local, err := config.ReadCredentials(path)
	switch {
	case err != nil:
		return "", "", err
	case e.ServerURL != "" && strings.TrimRight(e.ServerURL, "/") != strings.TrimRight(local.URL, "/"):
		return e.ServerURL, "", nil
	case token != "" && local.URL != "" && !isLoopback(local.URL):
		return "", "", usagef("%s names the server %s, which is not on this machine; to send it your token, pass --server-url", path, local.URL)
	default:
		return local.URL, cmp.Or(token, pick(local)), nil
	}
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// connect makes a client. Where the environment names the server and the token, it may also name
// a deployment's URLs for waits and streams, which the SDK then reads.
func connect(address string, tokenGiven bool, opts queueflow.Options) (*queueflow.Client, error) {
	if !tokenGiven || address != os.Getenv("QUEUEFLOW_SERVER_URL") {
		opts.URL = address
	}
	return queueflow.New(opts)
}

func errNoToken(address, flag, variable string) error {
	if address != "" {
		return failf(exitDenied, "no token for %s: pass %s or set %s", address, flag, variable)
	}
	return failf(exitDenied, `no token: pass %s, set %s, or run this in the folder of a "queueflow serve"`, flag, variable)
}

// connection is the flags of the commands that act as a tenant.
type connection struct {
	Token string `env:"QUEUEFLOW_TOKEN" placeholder:"TOKEN" help:"An API key or a JWT. Default: the local server's."`
	endpoint
}

// remote is all that a tenant's command needs.
type remote struct {
	context.Context
	*queueflow.Client
	*output.Printer
}

// ProvideRemote is called by kong for the commands whose Run takes a remote.
func (c *connection) ProvideRemote(ctx context.Context, out *output.Printer) (*remote, error) {
	address, token, err := c.resolve(c.Token, func(local config.Credentials) string { return local.Token })
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, errNoToken(address, "--token", "QUEUEFLOW_TOKEN")
	}
	client, err := connect(address, c.Token != "", queueflow.Options{Token: token})
	return &remote{ctx, client, out}, err
}
