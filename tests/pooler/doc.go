// Package pooler tests a server behind a real PgBouncer in transaction mode,
// which must be installed.
//
//	go test -tags deployment ./tests/pooler
package pooler
