# Go and the linter come from the cache folder when the machine has none that fits.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/graphferry
export PATH := $(CACHE)/go/bin:$(PATH)

VERSION ?= $(shell cat internal/app/cli/version.txt)
DIST ?= dist
DIST_FLAGS ?= -trimpath
# The processors that dist builds for, beside this machine's. That takes Debian's cross compilers.
ARCHES ?= $(if $(shell command -v dpkg),arm64)
LINT_VERSION := v2.15.0
LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint
BUF := go run github.com/bufbuild/buf/cmd/buf@v1.66.0
# A virtual environment in the cache folder, with the packages of python/requirements-dev.txt.
PYTHON := "$$(go run ./internal/dev/venv)"
# The packages that share work between goroutines.
CONCURRENT := ./analysis/... ./connector ./store/... ./neo4jsrc ./odbcsrc/... ./internal/lib/sqldb/... ./xgtclient ./internal/app/server/... ./kafkasrc
# The packages that test the whole product. Linking each takes longer than its quick tests do.
END_TO_END := stream|bench|examples|packaging|python|internal/(app/cluster|dev)
# The packages whose tests take longest start first, so that none is left to run alone at the end.
SLOWEST := ./neo4jsrc ./odbcsrc ./stream ./internal/dev/faults ./internal/dev/roundtrip ./internal/app/cluster
# Much of the tests' time is linking DuckDB, which mold halves.
QUICK_LINK := $$(cc -fuse-ld=mold -Wl,--version >/dev/null 2>&1 && echo -ldflags=-extldflags=-fuse-ld=mold)

.PHONY: help setup build test test-short test-race faults sequences current lint lint-python portable proto demo bench docs dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: ## Install all that the tests and benchmarks need
	@scripts/setup.sh build demo dist short test
	@go run ./internal/dev/venv >/dev/null

build: ## Build bin/graphferry
	@scripts/setup.sh build
	@echo "Compiling graphferry. The first time, that downloads its libraries and takes a few minutes."
	go build -ldflags '-X github.com/graphferry/graphferry/internal/app/cli.version=$(VERSION)' -o bin/graphferry ./cmd/graphferry

demo: build ## Copy a real graph out of a real Neo4j, query it and rank it
	@scripts/setup.sh demo
	@go run ./internal/dev/demo bin/graphferry air-routes.duckdb

test: setup ## Run every test, on real servers
	go test -timeout 40m -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) -vet=off $(QUICK_LINK) $(SLOWEST) ./...

test-short: ## Run the quick tests, which need no server
	@scripts/setup.sh build short
	go test -short $(QUICK_LINK) $$(go list ./... | grep -Ev '/($(END_TO_END))(/|$$)')

test-race: setup ## Run the concurrent packages' tests under the race detector, on one version of Neo4j
	go test -race -timeout 40m -skip '/^(4\.4|2026)\.' $(CONCURRENT)

faults: setup ## Break 1,000 seeded transfers, and print what became of them; FAULTS='-seed 7 -runs 1 -v' repeats one
	cd internal/dev/faults && go test -timeout 0 -run TestFaults -runs 1000 $(FAULTS)

sequences: setup ## Run 1,000 seeded sequences of commands against a graph in memory; FAULTS='-seed 7 -sequences 1 -v' repeats one
	cd internal/dev/faults && go test -timeout 0 -run TestSequences -sequences 1000 $(FAULTS)

current: setup ## Keep 1,000 seeded graphs current under kills; FAULTS='-seed 7 -seeds 1 -v' repeats one
	cd stream && go test -timeout 0 -run TestGraphStaysCurrent -seeds 1000 $(FAULTS)

lint: $(LINT) lint-python portable ## Lint and vet all code, and check the optional builds
	$(LINT) run
	CGO_ENABLED=0 go build ./connector ./neo4jsrc ./xgtclient ./pgsrc ./mysqlsrc
	go vet -tags noodbc ./cmd/graphferry
	! go list -deps -tags noodbc ./cmd/graphferry | grep odbc

portable: ## Type-check the command for macOS, Windows and Linux on arm64
	@scripts/setup.sh build
	go run ./internal/dev/portable darwin/arm64 windows/amd64 linux/arm64

lint-python: setup ## Run ruff on all Python, and mypy on all but its tests
	$(PYTHON) -m ruff check --no-cache
	$(PYTHON) -m ruff format --no-cache --check
	$(PYTHON) -m mypy

proto: setup ## Generate the Go and Python code from proto/
	cd proto && $(BUF) lint && $(BUF) generate
	$(PYTHON) -m grpc_tools.protoc -I proto --python_out=python/src --pyi_out=python/src --grpc_python_out=python/src graphferry/v1/transfer.proto

$(LINT):
	@scripts/setup.sh build
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench: setup ## Race against the peers; BENCH='-suites neo4j -quick' picks less
	go run ./bench $(BENCH)

docs: ## Generate the command reference and the type tables
	@scripts/setup.sh build
	go run ./internal/dev/manual docs docs

dist: ## Build an archive, a Debian package and a Python wheel in dist/, for this machine and for arm64
	@scripts/setup.sh build dist $(ARCHES)
	ARCHES='$(ARCHES)' scripts/dist.sh '$(VERSION)' '$(DIST)' $(DIST_FLAGS)
