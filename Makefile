GOLANGCI_LINT ?= golangci-lint
TESTFLAGS     ?=
BENCH         ?= all

.PHONY: help run test test-all lint bench

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start a server with a private PostgreSQL and the demo tasks
	go run ./local --demo

test: ## Run the tests; needs only Go (TESTFLAGS=-race adds the race detector)
	go test $(TESTFLAGS) ./...

test-all: ## Run the tests, including the long ones
	go test -tags long -timeout 30m $(TESTFLAGS) ./...

lint: ## Run go vet and golangci-lint
	go vet -tags long ./...
	$(GOLANGCI_LINT) run

bench: ## Run the benchmarks (BENCH="drain --runs 3" picks one)
	@go run ./tests/bench $(BENCH)
