// Package testdb gives each test a PostgreSQL database of its own.
//
// The server is the one at DATABASE_URL if that is set, a container where
// Docker answers, and otherwise a private one in a temporary folder. With
// TEST_POSTGRES_MAJOR set it is a private one of that version. It starts
// when a test first asks for a database, and a test that cannot have one fails.
//
//	func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }
//
//	func TestSomething(t *testing.T) {
//		t.Parallel()
//		databaseURL := testdb.New(t)
//		...
//	}
package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// serverURL starts the server on first use. Main sets it.
var serverURL func() (string, error)

// Main runs the tests, stops the server if they started one, and returns the exit code.
func Main(m *testing.M) int {
	stop := func() error { return nil }
	serverURL = sync.OnceValues(func() (string, error) {
		s, err := startServer()
		if err != nil {
			return "", err
		}
		stop = s.stop
		return s.url, nil
	})
	code := m.Run()
	if err := stop(); err != nil {
		fmt.Fprintln(os.Stderr, "testdb:", err)
		return 1
	}
	return code
}

// New returns the URL of an empty database, which is dropped when the test
// ends. It is safe to call from parallel tests.
func New(t testing.TB) string {
	t.Helper()
	if serverURL == nil {
		t.Fatal("testdb: the package's TestMain must call testdb.Main")
	}
	server, err := serverURL()
	if err != nil {
		t.Fatalf("testdb: starting PostgreSQL: %v", err)
	}
	databaseURL, drop, err := Create(t.Context(), server)
	if err != nil {
		t.Fatalf("testdb: %v", err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Errorf("testdb: %v", err)
		}
	})
	return databaseURL
}

// Create makes an empty database on the given server, for callers that are not
// tests. Dropping it disconnects its clients.
func Create(ctx context.Context, serverURL string) (databaseURL string, drop func() error, err error) {
	u, err := url.Parse(serverURL)
	if err != nil || u.Scheme == "" {
		return "", nil, errors.New("the database server must be given as a postgres:// URL")
	}
	name := "queueflow_test_" + strings.ToLower(rand.Text())
	if err := execute(ctx, serverURL, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'"); err != nil {
		return "", nil, fmt.Errorf("creating a database: %w", err)
	}
	u.Path = "/" + name
	return u.String(), func() error {
		return execute(context.WithoutCancel(ctx), serverURL, "DROP DATABASE "+name+" WITH (FORCE)")
	}, nil
}

func execute(ctx context.Context, databaseURL, sql string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}
