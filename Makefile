# Every target installs what it needs. Programs go into ~/.cache/toolrail, Python packages into .venv.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/toolrail
RUST := $(shell sh .ci/toolchain)
ifeq ($(RUST),)
$(error there is no Rust toolchain with the wasm target)
endif
export PATH := $(RUST):$(PATH):$(CACHE)/valkey/bin:$(CACHE)/llama/bin:$(CACHE)/cargo-component/bin
export TOOLRAIL_COMPONENT := $(CURDIR)/dist/toolrail.wasm
# The extension module uses Python's stable ABI, so its build needs no interpreter.
export PYO3_NO_PYTHON := 1

# Cargo would try to join make's job server, and warn that it can't.
unexport MAKEFLAGS MFLAGS
# Without bytecode, each process that imports LiteLLM spends seconds compiling it.
unexport PYTHONDONTWRITEBYTECODE

# One selection of packages for every command, so that they share their compiled dependencies.
CARGO_FLAGS := --release --locked --workspace
COMPONENT_FLAGS := --profile guest --locked --target wasm32-unknown-unknown --target-dir target/wasm \
	--package toolrail-component
GUEST_FLAGS := $(COMPONENT_FLAGS) --package toolrail-proxy --package toolrail-smg
# `cargo clippy` would check every dependency again, which takes minutes. As a wrapper, clippy lints the tests' own build.
WITH_CLIPPY := RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings CARGO_PROFILE_RELEASE_OPT_LEVEL=0
PYTHON := .venv/bin/python
GUESTS := dist/toolrail.wasm dist/toolrail-proxy.wasm dist/toolrail-smg.wasm
LIBRARY := target/release/libtoolrail_python.$(if $(filter Darwin,$(shell uname -s)),dylib,so)
CHECKSUM := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
RELEASE := toolrail-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell uname -m)-$(shell uname -s | tr A-Z a-z)
LEFT_OUT := --wasm target/left-out/toolrail.wasm
NEEDS_CORPUS = $(or $(CORPUS),$(error set CORPUS to the folder that docs/model.md describes))

.PHONY: demo build wheel guests wasm wasmtime setup lint lint-rust lint-python test test-all test-guest test-rust test-python
.PHONY: test-agents test-judge test-installs component crate-docs dist peers bench trainer corpus train eval fuzz dist/host-runner

# The gateways' guests, the Python package and the tests' programs are not built.
demo: GUESTS := dist/toolrail.wasm
demo: dist/host-runner
	dist/host-runner replay --policy policies/bank.yaml examples/demo.jsonl

build: dist/host-runner
	cargo build $(CARGO_FLAGS) --lib --example native
	install $(LIBRARY) host/python/src/toolrail/_native.abi3.so

wheel: build .venv/created
	rm -f dist/*.whl
	CARGO=$(CURDIR)/.ci/cargo-for-maturin .venv/bin/maturin build --release --manifest-path host/python/Cargo.toml --out dist

# The guest's build and wasmtime's each use one core for minutes, so they run side by side.
guests:
	cargo build $(CARGO_FLAGS) --bin toolrail-build
	$(MAKE) --jobs=2 wasm wasmtime GUESTS="$(GUESTS)"

wasm:
	target/release/toolrail-build $(GUESTS)

wasmtime:
	cargo build --release --locked --package wasmtime

dist/host-runner: guests
	cargo build $(CARGO_FLAGS) --bin host-runner
	install target/release/host-runner $@

# This is all that `make dist` needs of Python.
.venv/created:
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet uv maturin==1.17.1
	touch $@

.venv/installed: .venv/created tests/requirements.txt
	$(PYTHON) -m uv pip install --quiet --requirement tests/requirements.txt
	touch $@

setup: .venv/installed
	sh .ci/programs $(CACHE) chromium valkey-server ip openssl
	cd examples/node && npm ci --no-audit --no-fund
	cd tests/stdio && npm ci --no-audit --no-fund

lint: lint-rust lint-python

lint-rust: guests
	cargo fmt --all --check
	$(WITH_CLIPPY) cargo build $(CARGO_FLAGS) --lib --bins --examples --tests
	cargo clippy $(GUEST_FLAGS) --lib --examples -- -D warnings

lint-python: .venv/installed
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

# Two jobs at a time, since each leaves a core idle now and then.
test:
	$(MAKE) --jobs=2 wheel setup lint-python
	$(MAKE) --jobs=2 --output-sync --old-file=guests test-python test-rust

test-all:
	TOOLRAIL_TEST_ALL=1 $(MAKE) test

# The quick check while working on a verdict. `make test` runs these tests too, as part of test-rust.
test-guest:
	cargo test --locked $(addprefix --package toolrail-,json wire scan shell format engine)

test-rust: lint-rust
	$(WITH_CLIPPY) cargo test $(CARGO_FLAGS) --tests
	$(WITH_CLIPPY) cargo test $(CARGO_FLAGS) --doc

test-python:
	cd examples/node && npm run build
	$(PYTHON) -m pytest --numprocesses=2 --durations=10

# In a network namespace with only loopback, no agent can reach its vendor, whatever its settings.
test-agents: build .venv/installed
	sh .ci/programs $(CACHE) ip
	cd tests/coding_agents && npm ci --no-audit --no-fund
	unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user) sh -c \
		'ip link set lo up && $(PYTHON) -m pytest --numprocesses=2 tests/coding_agents/real_agents.py'

test-judge: dist/host-runner .venv/installed
	sh .ci/programs $(CACHE) llama-server
	$(PYTHON) -m uv pip install --quiet --requirement tests/live/requirements.txt
	$(PYTHON) -m pytest tests/live/live_*.py

test-installs: .venv/installed
	$(PYTHON) -m pytest --durations=0 tests/installs/from_git.py

# cargo-component's `build` needs a WASI target, so the component that is checked here comes from host/build.
# Its other commands write bindings.rs, which the crate doesn't use.
component: dist/host-runner
	sh .ci/programs $(CACHE) cargo-component
	cd guest/component && cargo component bindings && test -s src/bindings.rs
	cd guest/component && cargo component update --dry-run
	cargo component check $(COMPONENT_FLAGS)
	cargo component clippy $(COMPONENT_FLAGS) -- -D warnings
	rm guest/component/src/bindings.rs
	$(WITH_CLIPPY) cargo test $(CARGO_FLAGS) --test sandbox -- --exact the_component_has_no_imports
	dist/host-runner replay --wasm dist/toolrail.wasm --policy policies/bank.yaml examples/demo.jsonl

crate-docs: guests
	RUSTDOCFLAGS="-D warnings" cargo doc $(CARGO_FLAGS) --no-deps --lib

dist: wheel
	rm -rf target/$(RELEASE) dist/*.tar.gz && mkdir -p target/$(RELEASE)/examples
	cp -R dist/host-runner $(GUESTS) wit policies docs *.md LICENSE target/$(RELEASE)
	cp -R examples/demo.jsonl examples/envoy examples/tutorial target/$(RELEASE)/examples
	cd target/$(RELEASE) && $(CHECKSUM) host-runner *.wasm > SHA256SUMS
	tar -czf dist/$(RELEASE).tar.gz -C target $(RELEASE)
	cd dist && $(CHECKSUM) *.tar.gz *.whl > SHA256SUMS

peers: .venv/installed
	$(PYTHON) -m uv pip install --quiet --requirement tests/bench/requirements.txt

bench: build peers
	cargo build $(CARGO_FLAGS) --example speed --example controls
	target/release/examples/controls
	sh .ci/programs $(CACHE) wrk ip
	$(PYTHON) tests/bench/speed.py --corpus $(NEEDS_CORPUS)
	$(PYTHON) tests/bench/commands.py --corpus $(NEEDS_CORPUS)
	$(PYTHON) tests/bench/replies.py --corpus $(NEEDS_CORPUS)
	for script in hook litellm_hook streams chained envoy smg lists soak; do $(PYTHON) tests/bench/$$script.py || exit; done

trainer:
	cargo build $(CARGO_FLAGS) --bin toolrail-trainer

# The real source code comes from the installed packages, so all of them are installed first.
corpus: guests setup peers
	$(PYTHON) model/prepare.py $(NEEDS_CORPUS) target/corpus

train: trainer corpus
	target/release/toolrail-trainer --corpus target/corpus/open

# The sealed part is scored by a component whose classifier saw none of the hijacks' goals.
eval: dist/host-runner trainer corpus
	target/release/toolrail-trainer --corpus target/corpus/open --leave-out agentdojo,agentdyn --out target/left-out.bin
	TOOLRAIL_WEIGHTS=$(CURDIR)/target/left-out.bin target/release/toolrail-build target/left-out/toolrail.wasm
	for set in target/corpus/sealed/* model/samples/held-out; do \
		echo "$$set"; dist/host-runner eval $(LEFT_OUT) --memory-writes --mistakes 0 $$set || exit; done
	dist/host-runner eval $(LEFT_OUT) --mistakes 0 --bare target/corpus/sealed/texts.jsonl.gz
	$(PYTHON) tests/bench/detection.py $(LEFT_OUT) --corpus target/corpus/sealed

fuzz:
	sh tests/fuzz/run $(CACHE) $(or $(SECONDS_EACH),600) $(TARGETS)
