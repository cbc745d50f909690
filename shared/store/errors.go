package store

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/queueflow/queueflow/shared/fault"
)

// SQLSTATE codes.
const (
	codeDeadlock           = "40P01"
	codeLockTimeout        = "55P03"
	codeTooManyConnections = "53300"
	codeReadOnly           = "25006"
)

func unavailable(detail string, cause error) error {
	return &fault.Error{Kind: fault.Unavailable, Detail: detail, Cause: cause}
}

// isOutage tells trouble with the database from trouble with the work, which includes a lock that it needs.
func isOutage(err error) bool {
	return fault.KindOf(err) == fault.Unavailable && sqlState(err) != codeLockTimeout
}

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// rolledBack reports whether the database itself refused a transaction, which proves that nothing
// was committed. After any other error the outcome is unknown.
func rolledBack(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR"
}
