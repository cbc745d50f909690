GOLANGCI_LINT ?= golangci-lint
CFN_LINT      ?= cfn-lint
TESTFLAGS     ?=
BENCH         ?= all

.PHONY: help run dist test test-race test-deployments test-all test-versions test-sdks test-browser soak fuzz lint lint-template bench deploy

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start a server with a private PostgreSQL and the demo tasks
	go run ./local --demo

test: ## Run the tests; needs only Go (TESTFLAGS=-race adds the race detector)
	go test $(TESTFLAGS) ./...

RACE_SUITES ?= ./sdk/go ./shared/api ./shared/push ./tests/contract

test-race: ## Run the suites with the most concurrency under the race detector, which their servers get too
	go test -race $(TESTFLAGS) $(RACE_SUITES)

# One at a time, since each runs the whole contract suite.
test-deployments: ## Run the tests on Lambda's emulator and behind a pooler (needs PgBouncer)
	go test -tags deployment -p 1 $(TESTFLAGS) ./tests/lambda ./tests/pooler

test-all: test-versions ## Run every test, the long ones too (needs all that .ci/run installs)
	go test -tags long,deployment,sdks,browser -timeout 30m $(TESTFLAGS) ./...

POSTGRES_MAJORS ?= 13 18
VERSION_SUITES  ?= ./shared/store ./tests/contract ./tests/sqlenqueue ./tests/upgrades ./tests/faults ./tests/soak
# Started by root, PostgreSQL runs as another user, who cannot enter root's home.
CACHE           ?= $(if $(filter 0,$(shell id -u)),/var/cache,$(or $(XDG_CACHE_HOME),$(HOME)/.cache))/queueflow

test-versions: ## Run the suites that depend on the database on PostgreSQL 13 and 18 (needs micromamba)
	set -e; for major in $(POSTGRES_MAJORS); do \
		home="$(CACHE)/postgresql-$$major"; \
		test -x "$$home/bin/postgres" || micromamba create --quiet --yes --prefix "$$home" --channel conda-forge "postgresql=$$major"; \
		PATH="$$home/bin:$$PATH" TEST_POSTGRES_MAJOR=$$major go test -count=1 -p 1 -timeout 30m $(TESTFLAGS) $(VERSION_SUITES); \
	done

SOAK ?= -jobs 1000000 -faults 200 -seed 1

soak: ## Pass a million jobs through 200 faults (SOAK="-jobs 100000 -faults 40 -seed 2" changes that)
	go test ./tests/soak -v -count=1 -timeout 1h -run '^TestSoak$$' -forge=false $(SOAK)

FUZZTIME ?= 15s

fuzz: ## Fuzz each parser in turn (FUZZTIME=5m takes longer over each)
	set -e; grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' cmd sdk/go shared | while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $(TESTFLAGS); \
	done

test-sdks: ## Run the tests of the SDKs in other languages (needs Node 20, Python 3.10, Rust and redis-server)
	go test -tags sdks $(TESTFLAGS) ./tests/typescript ./tests/python ./tests/rust ./tests/bullmq
	go test -tags sdks $(TESTFLAGS) -run 'TestConformance|TestDrivenWorkloads' -skip 'TestConformance/^go$$' ./tests/conformance ./tests/bench

test-browser: ## Run the dashboard's tests in a browser (needs Chromium)
	go test -tags browser $(TESTFLAGS) -run TestBrowser ./tests/dashboard

lint: ## Run go vet and golangci-lint
	go vet -tags long,deployment,sdks,browser ./...
	$(GOLANGCI_LINT) run

lint-template: ## Run cfn-lint on the SAM template
	$(CFN_LINT) template.yaml

bench: ## Run the benchmarks (BENCH="drain --runs 3" picks one)
	@go run ./tests/bench $(BENCH)

DIST      ?= bin/dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
ARCHIVES  := $(PLATFORMS:%=queueflow-%.tar.gz)

dist: ## Pack the queueflow command for Linux and macOS, with checksums, in bin/dist
	set -e; for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags '-s -w' -o "$(DIST)/$$platform/queueflow" ./cmd/queueflow; \
		tar -czf "$(DIST)/queueflow-$$platform.tar.gz" -C "$(DIST)/$$platform" queueflow; \
	done
	cd "$(DIST)" && sha256sum $(ARCHIVES) > SHA256SUMS

TYPESCRIPT := sdk/typescript
.PHONY: build-typescript lint-typescript

build-typescript: $(TYPESCRIPT)/dist/bundler/index.js

lint-typescript: $(TYPESCRIPT)/node_modules/.package-lock.json ## Run tsc, ESLint and Prettier on the TypeScript SDK
	cd $(TYPESCRIPT) && npm run lint

$(TYPESCRIPT)/node_modules/.package-lock.json: $(TYPESCRIPT)/package-lock.json
	cd $(TYPESCRIPT) && npm ci --no-audit --no-fund

$(TYPESCRIPT)/dist/bundler/index.js: $(TYPESCRIPT)/node_modules/.package-lock.json $(wildcard $(TYPESCRIPT)/*.json) $(shell find $(TYPESCRIPT)/src)
	cd $(TYPESCRIPT) && npm run build

PYTHON_CODE := sdk/python tests/conformance/workers/python
.PHONY: lint-python

lint-python: ## Run ruff and strict mypy on the Python SDK
	ruff check --config sdk/python/pyproject.toml $(PYTHON_CODE)
	ruff format --check --config sdk/python/pyproject.toml $(PYTHON_CODE)
	cd sdk/python && mypy

.PHONY: lint-rust

lint-rust: ## Run rustfmt and clippy on the Rust SDK
	cd sdk/rust && cargo fmt --check && ../../tests/rust/cargo clippy --all-targets -- -D warnings

STACK      ?= queueflow
REPOSITORY ?= queueflow
# ECS replaces the daemon only if its tag changes.
TAG        := $(shell date -u +%Y%m%d-%H%M%S)

deploy: ## Deploy to AWS (REGISTRY=... PARAMETERS="Name=value ..."; see docs/aws.md)
	$(if $(REGISTRY),,$(error set REGISTRY to the host of your ECR registry))
	sam build --build-in-source
	docker build --platform linux/arm64 --file daemon/Dockerfile --tag $(REGISTRY)/$(REPOSITORY):$(TAG) .
	docker push $(REGISTRY)/$(REPOSITORY):$(TAG)
	sam deploy --stack-name $(STACK) --resolve-s3 --capabilities CAPABILITY_IAM \
		--parameter-overrides DaemonRepository=$(REPOSITORY) DaemonTag=$(TAG) $(PARAMETERS)

# sam build makes one of these for each function in the template, and sets ARTIFACTS_DIR.
FUNCTIONS := build-ApiFunction build-LeaseFunction build-EventsFunction build-MigrateFunction
.PHONY: $(FUNCTIONS)

build-ApiFunction:     function = api
build-LeaseFunction:   function = lease
build-EventsFunction:  function = events
build-MigrateFunction: function = migrate

$(FUNCTIONS):
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -tags lambda.norpc -trimpath -ldflags '-s -w' \
		-o "$(or $(ARTIFACTS_DIR),bin/$(function))/bootstrap" ./functions/$(function)
