package harness

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/postgres"
	"github.com/queueflow/queueflow/shared/testdb"
)

// Database is a PostgreSQL that one test has to itself, and may stop, crash or fail over.
type Database struct {
	// URL leads through Relay, so it stays the same whichever server is behind it.
	URL   string
	Relay *Relay
	// Primary is nil while the database is down.
	Primary *postgres.Server

	t           testing.TB
	options     postgres.Options
	standby     *postgres.Server
	standbyDir  string
	replication *Relay
}

// NewDatabase starts a server with any further PostgreSQL settings. It ends with the test.
func NewDatabase(t testing.TB, settings map[string]string) *Database {
	t.Helper()
	db := &Database{t: t, Relay: NewRelay(t), replication: NewRelay(t)}
	// Only processes are made to fail, and what they wrote survives them without fsync.
	db.options = postgres.Options{Dir: t.TempDir(), Major: testdb.Major(), Settings: map[string]string{"fsync": "off"}}
	maps.Copy(db.options.Settings, settings)
	db.Start()
	db.URL = db.through(db.Relay)
	return db
}

// NewReplicatedDatabase is [NewDatabase] with a standby, which every commit waits for.
func NewReplicatedDatabase(t testing.TB) *Database {
	t.Helper()
	db := NewDatabase(t, map[string]string{
		"synchronous_standby_names": "*", "wal_retrieve_retry_interval": "100ms",
		"wal_keep_size": "512MB", "max_wal_size": "256MB",
	})
	db.AddStandby()
	return db
}

func (db *Database) through(relay *Relay) string {
	direct := db.Primary.URL()
	return strings.Replace(direct, AddressOf(direct), relay.Address, 1)
}

func (db *Database) launch(options postgres.Options) *postgres.Server {
	db.t.Helper()
	server, err := postgres.Start(db.t.Context(), options)
	require.NoError(db.t, err)
	db.t.Cleanup(server.Crash)
	return server
}

func (db *Database) setPrimary(server *postgres.Server) {
	var addresses []string
	if db.Primary = server; server != nil {
		addresses = append(addresses, AddressOf(server.URL()))
	}
	db.Relay.Point(addresses...)
	db.replication.Point(addresses...)
}

// Start brings the database back after Stop or Crash.
func (db *Database) Start() {
	db.t.Helper()
	db.setPrimary(db.launch(db.options))
}

// Stop shuts the primary down cleanly.
func (db *Database) Stop() {
	db.t.Helper()
	require.NoError(db.t, db.Primary.Stop())
	db.setPrimary(nil)
}

// Crash ends the primary at once.
func (db *Database) Crash() {
	db.Primary.Crash()
	db.setPrimary(nil)
}

// AddStandby copies the primary, and has the copy follow it.
func (db *Database) AddStandby() {
	db.t.Helper()
	db.standbyDir = db.t.TempDir()
	db.standby = db.launch(postgres.Options{Dir: db.standbyDir, Major: db.options.Major, Settings: db.options.Settings, StandbyOf: db.through(db.replication)})
}

// Isolate cuts the standby off, so that commits are stored on the primary alone, and wait.
func (db *Database) Isolate() {
	db.replication.Point()
	db.replication.Drop()
}

// FailOver destroys the primary and promotes the standby. Commits then wait for AddStandby.
func (db *Database) FailOver() {
	db.t.Helper()
	db.Crash()
	require.NoError(db.t, os.RemoveAll(db.options.Dir))
	Connect(db.t, db.standby.URL()).Exec(`SELECT pg_promote(wait_seconds => 600)`)
	db.options.Dir = db.standbyDir
	db.setPrimary(db.standby)
}
