package overload

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/shared/testdb"
	"github.com/queueflow/queueflow/tests/wire"
)

type session struct {
	t    *testing.T
	conn *pgx.Conn
}

func connect(t *testing.T, databaseURL string) session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return session{t, conn}
}

func (s session) exec(sql string) {
	s.t.Helper()
	_, err := s.conn.Exec(context.Background(), sql)
	require.NoError(s.t, err)
}

func (s session) count(sql string) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.conn.QueryRow(s.t.Context(), sql).Scan(&n))
	return n
}

// flood has many producers create batches as fast as they are answered.
type flood struct {
	created, shed, other atomic.Int64
	stop                 func()
}

func (s scene) flood(t *testing.T, producers, batch int) *flood {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	var running sync.WaitGroup
	f := &flood{stop: func() { cancel(); running.Wait() }}
	t.Cleanup(f.stop)
	q := wire.NewQueue(s.Tenant, s.Worker)
	for range producers {
		running.Go(func() {
			for ctx.Err() == nil {
				switch reply := q.Tenant.CreateBatch(q.Jobs(batch)...); {
				case reply.Status == http.StatusCreated:
					f.created.Add(int64(batch))
				case reply.Status == http.StatusServiceUnavailable && reply.Header.Get("Retry-After") != "":
					if strings.Contains(string(reply.Body), "overloaded") {
						f.shed.Add(1)
					}
					time.Sleep(200 * time.Millisecond)
				default:
					f.other.Add(1)
				}
			}
		})
	}
	return f
}

// A trigger makes the database slow, so that ten times its rate does not also take all of the machine.
func TestTenTimesTheSustainableRateIsShed(t *testing.T) {
	t.Parallel()
	for name, batch := range map[string]int{"in shared commits": 1, "in commits of their own": 101} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			databaseURL := testdb.New(t)
			s, db := newScene(t, databaseURL, "--max-db-connections=5"), connect(t, databaseURL)
			db.exec(`
				CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
				CREATE TRIGGER dawdle AFTER INSERT ON queueflow.jobs EXECUTE FUNCTION dawdle()`)

			perSecond := map[int]int{1: 128, 101: 4}[batch]
			f := s.flood(t, 10*perSecond, batch)
			wire.Eventually(t, "requests are shed", func() bool { return f.shed.Load() > 0 })
			s.workerGetsThrough(t)
			f.stop()

			require.Zero(t, f.other.Load())
			require.Positive(t, f.created.Load())
			require.EqualValues(t, f.created.Load()+1, db.count(`SELECT count(*) FROM queueflow.jobs`), "a refused request stores nothing")
			s.staysUnder(t, 200)
			s.recovers(t)
		})
	}
}

func TestAServerMakesDoWithTheConnectionsThatItCanGet(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.New(t)
	db, role := connect(t, databaseURL), "limited_"+strings.ToLower(rand.Text())
	limited, err := url.Parse(databaseURL)
	require.NoError(t, err)
	limited.User = url.UserPassword(role, role)
	db.exec(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%[1]s' CONNECTION LIMIT 4; CREATE SCHEMA queueflow AUTHORIZATION %[1]s`, role))
	t.Cleanup(func() { db.exec(fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role)) })
	s := newScene(t, limited.String())

	for _, reply := range wire.Race(100, func(int) wire.Reply[wire.JobPage] { return s.Tenant.Jobs("") }) {
		reply.OK(t)
	}
	require.Equal(t, wire.Running, s.Worker.Heartbeat(s.lease, 600).OK(t).Status)

	db.exec(fmt.Sprintf(`ALTER ROLE %s CONNECTION LIMIT 0`, role))
	wire.Eventually(t, "the server has no connection", func() bool {
		return db.count(fmt.Sprintf(`SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE usename = '%s'`, role)) == 0
	})
	refused := s.Tenant.Create(s.Job())
	refused.Refused(t, http.StatusServiceUnavailable, "database unavailable")
	require.NotEmpty(t, refused.Header.Get("Retry-After"))

	db.exec(fmt.Sprintf(`ALTER ROLE %s CONNECTION LIMIT 4`, role))
	s.recovers(t)
	s.workerGetsThrough(t)
}
