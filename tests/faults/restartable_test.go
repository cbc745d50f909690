package faults

import (
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/postgres"
)

// restartable is a private PostgreSQL behind a relay, which keeps its address
// the same from one start to the next.
type restartable struct {
	URL string

	t       *testing.T
	dir     string
	current atomic.Pointer[postgres.Server]
}

func newRestartable(t *testing.T) *restartable {
	t.Helper()
	// Not t.TempDir, whose parent the account that runs PostgreSQL cannot enter.
	dir, err := os.MkdirTemp("", "queueflow-faults-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	db := &restartable{t: t, dir: dir}
	db.start()
	t.Cleanup(db.stop)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go db.accept(listener)

	db.URL = strings.Replace(db.current.Load().URL(), db.address(), listener.Addr().String(), 1)
	return db
}

func (db *restartable) start() {
	db.t.Helper()
	server, err := postgres.Start(db.t.Context(), postgres.Options{Dir: db.dir})
	require.NoError(db.t, err)
	db.current.Store(server)
}

func (db *restartable) stop() {
	db.t.Helper()
	if server := db.current.Swap(nil); server != nil {
		require.NoError(db.t, server.Stop())
	}
}

// address is where PostgreSQL listens, or empty while it is stopped.
func (db *restartable) address() string {
	server := db.current.Load()
	if server == nil {
		return ""
	}
	u, _ := url.Parse(server.URL())
	return u.Host
}

func (db *restartable) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go relay(client, db.address())
	}
}

// relay joins client to address until either end closes.
func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
