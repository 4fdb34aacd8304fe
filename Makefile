export PATH := $(PATH):$(shell scripts/need --bin)
TARGET := $(or $(CARGO_TARGET_DIR),target)
# Without OpenSSL's headers, and with no way to install them, it is built from source.
FEATURES = $(shell scripts/need libssl 2>/dev/null || echo --features npc-store/vendored-openssl)
CARGO_FLAGS = --workspace --locked $(FEATURES)
MINUTES ?= 10

.DEFAULT_GOAL := help
.PHONY: help build release run test test-worlds test-town test-python test-typescript test-clients test-deploy test-upgrade test-memory lint simulate fuzz soak bench bench-quick docs dist database

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile

database:
	@[ -n "$$DATABASE_URL" ] || scripts/need postgres

build: ## Build npcctl, npc-registry and npc-scheduler into target/debug
	@scripts/need cc
	cargo build $(CARGO_FLAGS)

release: ## Build them optimised, into target/release
	@scripts/need cc
	cargo build --release $(CARGO_FLAGS)

run: database build ## Start a database, both services and the demo galaxy; ARGS go to npcctl dev
	@scripts/need grpcurl || echo "Going on without grpcurl; npcctl needs none."
	@command -v grpcurl | grep npc-tools | sed 's/^/grpcurl is at /'
	@exec $(TARGET)/debug/npcctl dev $(ARGS)

test: build ## Run the tests against a real PostgreSQL and the real binaries
	@scripts/need postgres
	@if scripts/need grpcurl jq pgbouncer chromedriver; then set -x; cargo test $(CARGO_FLAGS) -- --include-ignored --skip real_worlds --skip real_town; \
	else cargo test $(CARGO_FLAGS) && echo "NOT RUN: the tests marked ignored above, whose tools are missing."; fi

test-worlds: database build ## Run the tests on the BANG files in the folder WORLDS
	@scripts/need grpcurl jq
	NPC_WORLDS="$(abspath $(WORLDS))" cargo test $(CARGO_FLAGS) --test system -- --ignored real_worlds

test-town: database build ## Run the tests on the real town in the folder TOWN
	NPC_TOWN="$(abspath $(TOWN))" cargo test $(CARGO_FLAGS) --test system -- --ignored real_town

test-python: database build ## Lint, type-check and run the Python example
	examples/python/check $(TARGET)/debug

test-typescript: database build ## Lint, type-check and run the TypeScript example
	examples/typescript/check $(TARGET)/debug

test-clients: build ## Generate the API for Go, Java and C#, and run an example in each; needs Debian
	examples/errors/check $(TARGET)/debug

test-deploy: build ## Check the manifests, Compose file and alerts, with a real kube-apiserver
	deploy/check $(TARGET)/debug

test-upgrade: $(if $(NPCS),release,build) ## Upgrade from the last release under load, or time the migration of NPCS; RELEASED names its binaries' folder
	@scripts/need postgres
	released=$(or $(RELEASED),$$(scripts/build-release)) && $(TARGET)/$(if $(NPCS),release,debug)/npc-upgrade "$$released" $(if $(NPCS),--npcs $(NPCS))

lint: ## Run rustfmt, clippy, buf, shellcheck, cargo-deny, biome and tsc
	@scripts/need cc buf shellcheck cargo-deny biome tsc
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	buf lint
	buf breaking --against tests/fixtures/release-0.1.0/api.binpb
	buf format --diff --exit-code
	git grep -lE '^#!/(usr/bin/env ba|bin/)sh' -- ':!*.md' | xargs shellcheck
	cargo deny --log-level error check licenses bans
	cd services/npc-console && biome ci --error-on-warnings && tsc

simulate: ## Run the seeded simulation in memory: SEEDS (100) from FIRST_SEED (0), STEPS (10000) each
	NPC_SEEDS=$(or $(SEEDS),100) NPC_FIRST_SEED=$(or $(FIRST_SEED),0) NPC_STEPS=$(or $(STEPS),10000) \
		cargo test --release $(CARGO_FLAGS) --test system -- --nocapture simulation::random_commands_break_no_invariant

fuzz: database build ## Feed each reader of files, stored formats, cursors and tokens with damaged input, for MINUTES (10)
	NPC_FUZZ_MINUTES=$(MINUTES) NPC_FIRST_SEED=$(or $(FIRST_SEED),0) cargo test $(CARGO_FLAGS) --test system -- --nocapture fuzz::

soak: release ## Inject FAULTS (200) faults under load, then watch memory and database size for MINUTES (10)
	@scripts/need postgres
	$(TARGET)/release/npc-soak --faults $(or $(FAULTS),200) --minutes $(MINUTES)

bench: release ## Measure everything against its baseline, with a million NPCs; writes target/bench.json
	@scripts/need postgres
	$(TARGET)/release/npc-bench --json $(TARGET)/bench.json $(ARGS)

test-memory: release ## Run the uses that are hardest on memory, on services capped at 768 MiB
	@scripts/need postgres
	$(TARGET)/release/npc-bench --only worst_memory_mib --strict

bench-quick: release ## The same on small worlds, in under a minute
	@scripts/need postgres
	$(TARGET)/release/npc-bench --quick $(ARGS)

docs: build ## Write the generated pages and JSON Schemas again
	NPC_WRITE_DOCS=1 cargo test $(CARGO_FLAGS) --test system -- generated

dist: ## Build an archive of the three binaries, into dist/
	scripts/dist
