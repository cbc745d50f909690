// Package lambda tests the real bootstraps of functions/ behind emulated
// function URLs, with a daemon beside them. Each test has a database of its own.
//
//	go test -tags deployment ./tests/lambda
//	go test -tags deployment -run '^$' -bench ColdStart -benchtime 30x ./tests/lambda
package lambda
