OUT ?= ../../build/bindings/rust
PACKAGES ?= ../../build/packages
CASES ?= ../../build/bindings/cases/cases.tsv
KEYLESS ?= ../../build/plain/keyless
CRATE = keyless-0.1.0.crate

# All the targets share this folder, so that the dependencies are compiled once.
export CARGO_TARGET_DIR := $(abspath $(OUT))

.PHONY: package test test-install lint bench sources

# The install test compiles the package, so Cargo need not. Git ignores the C sources, which Cargo takes for dirt.
package: sources
	cargo package --quiet --locked --no-verify --allow-dirty
	mkdir -p "$(PACKAGES)"
	cp "$(CARGO_TARGET_DIR)/package/$(CRATE)" "$(PACKAGES)"

test: sources
	CASES="$(abspath $(CASES))" cargo test --quiet --locked

test-install: package
	tests/install "$(abspath $(PACKAGES))/$(CRATE)" "$(abspath $(KEYLESS))"

lint: sources
	cargo fmt --check
	cargo clippy --quiet --locked --all-targets -- -D warnings

bench: sources
	cargo run --quiet --locked --release --example bench -- "$(TABLE)" "$(TYPE)" "$(KEYS)"

# xxHash's notice is the comment that opens its header.
sources:
	../copy-reader reader
	cp ../../LICENSE LICENSE
	sed '/\*\//q' reader/xxhash.h >LICENSE-xxHash
