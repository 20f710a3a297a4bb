GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

PRELOADS := internal/cover/runtime/dump.so internal/fuzz/instrument/runtime/preload.so \
	internal/watch/preload/runtime/sample.so internal/watch/preload/runtime/drop.so internal/watch/probes/bpf/probes.o

# scripts/setup puts a Go here when the machine's is too old.
export PATH := $(CURDIR)/.tools/go/bin:$(PATH)
export CGO_ENABLED := 0
# Through env, because make 4.3 looks programs up in the PATH that it was started with.
GO := env go

.PHONY: help build fleet demo test package test-install kernel lint generated clean
.NOTPARALLEL:

help: ## List the tasks
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/memward
	@scripts/setup build
	$(GO) build -o bin/memward ./cmd/memward
	ln -sf memward bin/memward-cc
	ln -sf memward bin/memward-c++

fleet: build ## Build bin/memward-fleet too
	$(GO) build -o bin/memward-fleet ./cmd/memward-fleet

demo: ## Install what is missing, build memward and check examples/notes
	@scripts/setup run
	@$(MAKE) --no-print-directory build
	@$(MAKE) --no-print-directory -s -C examples/notes clean
	@# Exit code 1 means findings, which is what the example is for.
	cd examples/notes && { MAKEFLAGS= MAKELEVEL= ../../bin/memward check --build make --seed-dir samples --time 5s -- ./notes todo @@; test $$? -eq 1; }

test: ## Install what is missing and run all tests
	@scripts/setup test
	MAKEFLAGS= MAKELEVEL= $(GO) test -timeout 18m ./...

package: ## Build a tarball and a .deb in dist/
	@scripts/setup build
	scripts/package dist

test-install: package ## Install the .deb (then remove it), the tarball and a clone, and check the example with each
	@scripts/setup test
	scripts/test-install dist

kernel: build ## Crash a kernel in QEMU with each faulty module, and explain each dump
	@scripts/setup test
	MAKEFLAGS= MAKELEVEL= bench/kernel/crash --dump .tools/kernel
	$(GO) run ./bench/triage kernel --memward bin/memward .tools/kernel

lint: $(GOLANGCI) ## Run golangci-lint and go vet on all code
	env $(GOLANGCI) run ./...
	$(GO) vet ./...

generated: ## Build the preloaded libraries and the eBPF programs again, and fail if the committed ones differ
	@before=$$(cksum $(PRELOADS)) && $(GO) generate ./... && test "$$before" = "$$(cksum $(PRELOADS))" || \
		{ echo 'A generated file did not match its source. Commit the new one.' >&2; exit 1; }

clean: ## Remove bin/, dist/ and the tools fetched into .tools/
	rm -rf bin dist .tools

$(GOLANGCI):
	@scripts/setup build
	GOBIN="$(CURDIR)/$(@D)" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
