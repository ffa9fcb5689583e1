PREFIX ?= $(HOME)/.local
# Not from the environment, where NAME is often the machine's.
NAME := prime
TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv
PYTHON ?= python3
SEED ?= 1
CALLS ?= 1000000
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
VERSION := $(shell sed -n 's/^[[:space:]]Release = "\(.*\)"/\1/p' internal/contract/handshake/handshake.go)
SHA256SUM := $(or $(shell command -v sha256sum),shasum -a 256)
GOLANGCI_LINT_VERSION := v2.12.2

# The tags leave out debug pages and a man page generator, which slow every start.
BUILD := CGO_ENABLED=0 go build -trimpath -tags grpcnotrace,urfave_cli_no_docs -ldflags '-s -w'
GOLANGCI_LINT := $(or $(shell command -v golangci-lint),$(TOOLS)/golangci-lint)
EXAMPLES := $(dir $(wildcard sdk/examples/*/go.mod))
NODE_MODULES := internal/e2e/interop/node_modules

# The packages whose tests need nothing of Unix, and that deal with the system.
WINE_TESTS := ./internal/e2e/windows $(addprefix ./internal/base/,system termtext) ./internal/contract/launch ./internal/frontend/kept \
  $(addprefix ./host/internal/,approval calllog listings resolve store) ./sdk ./sdk/plugintest

TEST_ENV := PRIME_TEST_BIN=$(CURDIR)/bin/prime PRIME_TEST_SERVER=$(TOOLS)/testserver PRIME_TEST_PYTHON=$(VENV)/bin/python

.PHONY: build install demo test lint interop conformance wine soak dist bench generate clean testserver

build: ## Build bin/prime
	$(BUILD) -o bin/prime ./cmd/prime

install: build ## Install prime as $(PREFIX)/bin/$(NAME), unless another program is there
	@target='$(DESTDIR)$(PREFIX)/bin/$(NAME)'; \
	if { [ -e "$$target" ] || [ -L "$$target" ]; } && ! go version -m "$$target" 2>/dev/null | grep -q "path.$$(go list -m)/cmd/prime$$"; then \
	  echo "$$target is another program, and has been left alone. To install beside it, run: make install NAME=prime-mcp" >&2; \
	  exit 1; \
	fi
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/prime '$(DESTDIR)$(PREFIX)/bin/$(NAME)'

demo: build ## Add, list and call an example server in a scratch agent directory
	$(BUILD) -o bin/example-server ./internal/testkit/exampleserver
	@set -e; export PRIME_AGENT_CODING_AGENT_DIR="$$(mktemp -d)"; trap 'rm -rf "$$PRIME_AGENT_CODING_AGENT_DIR"' EXIT; \
	run() { printf '\n$$ prime mcp %s\n' "$$*"; bin/prime mcp "$$@"; }; \
	run add example -- bin/example-server; \
	run tools example; \
	run call example greet name=world; \
	run list

test: build testserver $(VENV)/ready ## Run the Go and Python tests
	$(TEST_ENV) go test -race -timeout 30m ./...
	$(TEST_ENV) $(VENV)/bin/python -m pytest -q sdk/python

lint: $(GOLANGCI_LINT) $(VENV)/ready ## Run golangci-lint, ruff and mypy
	$(GOLANGCI_LINT) run ./...
	set -e; for example in $(EXAMPLES); do (cd $$example && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...); done
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict $$(git ls-files '*.py' | grep -vE '/(tests|testdata)/')

interop: build testserver $(VENV)/ready $(NODE_MODULES) $(TOOLS)/wheels ## Test against other people's programs; see docs/development.md for what it needs
	$(TEST_ENV) go test -tags interop -timeout 30m ./internal/e2e/interop
	@$(MAKE) --no-print-directory conformance

conformance: build $(NODE_MODULES) ## Run the official MCP conformance suite
	@$(TEST_ENV) go run ./internal/e2e/conformance

wine: $(NODE_MODULES) ## Test the Windows build under Wine, which it installs on Debian
	internal/e2e/windows/wine.sh -short $(WINE_TESTS)

soak: build testserver ## Make CALLS calls while processes are killed and stopped, and tokens rotate
	$(TEST_ENV) go test -count=1 -v -timeout 2h ./internal/e2e/soak -calls $(CALLS) -long-stops 4 -seed $(SEED)

dist: $(VENV)/ready ## Build archives, wheels and their checksums in $(DIST)
	mkdir -p '$(DIST)'
	set -e; for platform in $(PLATFORMS); do \
	  export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
	  stage='$(TOOLS)'/dist/$$GOOS-$$GOARCH; \
	  binary="$$stage/prime$$(go env GOEXE)"; archive='$(DIST)'/prime-$(VERSION)-$$GOOS-$$GOARCH; \
	  $(BUILD) -o "$$binary" ./cmd/prime; \
	  if [ $$GOOS = windows ]; then $(VENV)/bin/python -m zipfile -c "$$archive.zip" "$$binary" README.md docs; \
	  else COPYFILE_DISABLE=1 tar -czf "$$archive.tar.gz" -C "$$stage" prime -C '$(CURDIR)' README.md docs; fi; \
	  PRIME_WHEEL_BINARY="$$binary" $(VENV)/bin/python -m build --wheel --no-isolation --outdir '$(DIST)' sdk/python; \
	done
	cd '$(DIST)' && $(SHA256SUM) prime[-_]* > SHA256SUMS

bench: build testserver $(VENV)/ready $(NODE_MODULES) ## Measure prime beside other clients; needs Linux and Node 24
	$(BUILD) -o $(TOOLS)/ ./internal/e2e/bench/minimal ./internal/e2e/bench/server
	@$(TEST_ENV) go run ./internal/e2e/bench $(BENCH)

generate: ## Regenerate the gRPC code; needs buf
	cd sdk/proto && buf generate

clean:
	rm -rf bin dist $(TOOLS) $(NODE_MODULES)

testserver:
	$(BUILD) -o $(TOOLS)/testserver ./internal/testkit/testserver/cmd/testserver

$(VENV)/ready: sdk/python/requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q -r $<
	touch $@

# A test serves these on loopback, for uvx to download.
$(TOOLS)/wheels: internal/e2e/interop/testdata/servers-requirements.txt $(VENV)/ready
	$(VENV)/bin/pip download -q --only-binary :all: -d $@ -r $<
	touch $@

$(NODE_MODULES): internal/e2e/interop/package-lock.json
	cd internal/e2e/interop && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(TOOLS)/golangci-lint:
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
