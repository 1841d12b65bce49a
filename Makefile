GO ?= go
LINT_VERSION := v2.15.0
LINT := .bin/golangci-lint-$(LINT_VERSION)
DEMO := warren-out/shop-payments
MODULE := github.com/warren/warren
VERSION = $(shell git describe --tags --always --dirty 2> /dev/null || echo devel)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST := dist

.PHONY: build demo test lint bench pgo conformance pages portable dist fuzz planted soak browser examples manual watermill

build:
	$(GO) build -o .bin/ ./cmd/warren

demo: build
	.bin/warren run shop-payments --html
	.bin/warren plot shop-payments --seeds 100 --out $(DEMO)

test:
	$(GO) test -pgo=off ./...

# Compares results on three CPUs, builds for macOS and Windows, and installs Warren as users do.
# It needs Linux on amd64, qemu-user-static, git and zip. ARGS='-seeds 20' compares more.
portable:
	$(GO) test -pgo=off ./cmd/warren -tags portable -run Portable -count=1 -timeout 60m $(ARGS)

# Builds an archive for each platform, and their checksums. It needs tar and zip.
dist:
	@set -e; mkdir -p "$(DIST)"; cd "$(DIST)"; rm -f warren_*.tar.gz warren_*.zip checksums.txt; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=warren_$(VERSION)_$${os}_$$arch; echo "$$name"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(GO) -C "$(CURDIR)" build -trimpath -o "$$PWD/$$name/" \
			-ldflags "-s -w -X $(MODULE)/scenarios.release=$(VERSION)" ./cmd/warren; \
		cp -R "$(CURDIR)/README.md" "$(CURDIR)/CHANGELOG.md" "$(CURDIR)/docs" "$$name"; \
		if [ $$os = windows ]; then zip -qr "$$name.zip" "$$name"; else tar -czf "$$name.tar.gz" "$$name"; fi; \
		rm -r "$$name"; \
	done; \
	$$(command -v sha256sum || echo shasum -a 256) warren_* > checksums.txt

# Fuzzes each parser in turn. A failing input is saved under testdata/fuzz, where `make test` runs it from then on.
FUZZTIME ?= 30s
fuzz:
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | sed 's|/[^/]*:func||' | while read -r package target; do \
		echo "$$package $$target"; \
		$(GO) test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $(ARGS); \
	done

# Opens the HTML report in headless Chromium. ARGS='-screenshots DIR' saves what it sees.
browser:
	$(GO) test -pgo=off ./cmd/warren -tags browser -run Browser -count=1 $(ARGS)

# Builds Warren with bugs in it, which the search must find.
planted:
	$(GO) test ./scenarios -tags planted -run Planted -count=1 -timeout 30m $(ARGS)

# Runs every repair in the library on many seeds, and has Warren fix every broken scenario unaided.
soak:
	$(GO) test ./scenarios -tags soak -run Soak -count=1 -timeout 60m -v

lint: $(LINT)
	$(GO) vet -pgo=off -tags portable,planted,soak,browser,outside,manual ./...
	$(LINT) run --build-tags portable,planted,soak,browser,outside,manual

# Built apart from the module, so that its requirements stay out of go.mod.
$(LINT):
	GOBIN="$(CURDIR)/.bin" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv .bin/golangci-lint $@

# Takes some minutes. ARGS='-rows single' measures only that row.
bench: build
	$(GO) build -o .bin/ ./scenarios/bench/ceiling
	$(GO) test -c -o .bin/gotest ./scenarios/bench/gotest
	$(GO) run ./scenarios/bench $(ARGS)

# Rewrites the profile that go build optimises the command by. A stale one costs only speed.
pgo:
	mkdir -p .bin
	CGO_ENABLED=0 $(GO) test ./scenarios -trimpath -run TheLibraryIsAsExpected -bench Seed -benchtime 5s -o .bin/scenarios.test -cpuprofile .bin/cpu.prof
	$(GO) tool pprof -proto -output cmd/warren/default.pgo .bin/scenarios.test .bin/cpu.prof

# Needs real brokers, and says how to install them. Flags go in ARGS, such as ARGS='-seed 5001 -scripts 200'.
conformance: build
	$(GO) run ./scenarios/conformance/real $(ARGS) scenarios/conformance/transcripts/*.txt

# Runs the examples from a module outside the checkout, and the pika one over the port. PYTHON must have pika.
examples:
	$(GO) test ./scenarios/warrentest -tags outside -run 'Outside|Pika' -count=1

# Runs every command in the README and the manual. PYTHON must have pika.
manual:
	$(GO) test -pgo=off ./cmd/warren -tags manual -run Manual -count=1

# Runs Watermill under chaos, in a module of its own.
watermill:
	$(GO) test ./scenarios/warrentest -tags outside -run Watermill -count=1 -v

# Rewrites what is made from the code: some pages of docs/, and the README's story and plot.
pages:
	$(GO) test ./scenarios -run Page -update
