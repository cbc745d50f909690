// Package contract checks a server against the HTTP contract, from outside.
//
//	go test ./tests/contract
//
// starts one server for the whole suite. To test any other, which must run
// with --demo and otherwise default settings, give its address and the same
// credentials that it has:
//
//	QUEUEFLOW_CONTRACT_URL   its base URL
//	QUEUEFLOW_JWT_SECRET
//	QUEUEFLOW_WORKER_TOKEN
//	QUEUEFLOW_API_KEYS       with a read-write and a read-only key
//
// Each test works as fresh tenants on queues with unique names, so the server
// may be in use. What the tests create stays there.
//
// Every reply is decoded strictly and checked against the server's own
// /openapi.json; see package wire.
package contract
