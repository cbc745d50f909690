package store

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// If a commit's wait for a synchronous standby is cancelled, PostgreSQL reports success and only
// warns. To us the outcome is unknown, as if the connection had been lost.

var errUnreplicated = errors.New("a commit stopped waiting for the synchronous standby")

const unreplicatedMark = "unreplicated"

func noteUnreplicated(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" { // the message itself may be translated
		conn.CustomData()[unreplicatedMark] = true
	}
}

// takeUnreplicated reports whether that has happened on conn since the last call.
func takeUnreplicated(conn *pgconn.PgConn) bool {
	_, marked := conn.CustomData()[unreplicatedMark]
	delete(conn.CustomData(), unreplicatedMark)
	return marked
}
