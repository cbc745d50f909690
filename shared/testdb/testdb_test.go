package testdb

import (
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestParallelTestsShareNothing(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := execute(t.Context(), New(t), "CREATE TABLE same_name ()"); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	var databaseURL string
	t.Run("user", func(user *testing.T) {
		databaseURL = New(user)
		conn, err := pgx.Connect(t.Context(), databaseURL)
		if err != nil {
			user.Fatal(err)
		}
		t.Cleanup(func() { conn.Close(t.Context()) })
	})

	const noSuchDatabase = "3D000"
	err := execute(t.Context(), databaseURL, "SELECT 1")
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != noSuchDatabase {
		t.Errorf("connecting after the test: %v, want no such database", err)
	}
}
