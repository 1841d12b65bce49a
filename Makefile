GO ?= go
LINT_VERSION := v2.15.0
LINT := .bin/golangci-lint-$(LINT_VERSION)
DEMO := warren-out/shop-payments

.PHONY: build demo test lint bench pgo conformance pages portable planted soak browser

build:
	$(GO) build -o .bin/ ./cmd/warren

demo: build
	.bin/warren run shop-payments --html
	.bin/warren plot shop-payments --seeds 100 --out $(DEMO)

test:
	$(GO) test ./...

# Compares results with a 386 build's.
portable:
	$(GO) test ./cmd/warren -tags portable -run 386

# Opens the HTML report in headless Chromium. ARGS='-screenshots DIR' saves what it sees.
browser:
	$(GO) test ./cmd/warren -tags browser -run Browser -count=1 $(ARGS)

# Builds Warren with bugs in it, which the search must find.
planted:
	$(GO) test ./scenarios -tags planted -run Planted -count=1 -timeout 30m $(ARGS)

# Runs every repair in the library on many seeds, and has Warren fix every broken scenario unaided.
soak:
	$(GO) test ./scenarios -tags soak -run Soak -count=1 -timeout 60m -v

lint: $(LINT)
	$(GO) vet -tags portable,planted,soak,browser ./...
	$(LINT) run --build-tags portable,planted,soak,browser

# Built apart from the module, so that its requirements stay out of go.mod.
$(LINT):
	GOBIN="$(CURDIR)/.bin" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv .bin/golangci-lint $@

# Takes some minutes. ARGS='-rows single' measures only that row.
bench: build
	$(GO) build -o .bin/ ./scenarios/bench/ceiling
	$(GO) run ./scenarios/bench $(ARGS)

# Rewrites the profile that go build optimises the command by. A stale one costs only speed.
pgo:
	mkdir -p .bin
	$(GO) test ./scenarios -trimpath -run TheLibraryIsAsExpected -bench Seed -benchtime 5s -o .bin/scenarios.test -cpuprofile cmd/warren/default.pgo

# Needs real brokers, and says how to install them. Flags go in ARGS, such as ARGS='-seed 5001 -scripts 200'.
conformance:
	$(GO) run ./scenarios/conformance/real $(ARGS) scenarios/conformance/transcripts/*.txt

# Rewrites what is made from the code: some pages of docs/, and the README's story and plot.
pages:
	$(GO) test ./scenarios -run Page -update
