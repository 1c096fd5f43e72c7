# Each target first installs the system packages that it needs.

.PHONY: run build setup lint test test-wine32

run: build
	target/release/ehfuzz run

build:
	@scripts/setup.sh build
	cargo build --release --locked

setup:
	@scripts/setup.sh test

lint: setup
	cargo fmt --all --check
	cargo check --workspace --all-targets --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/*.sh

test: lint
	cargo test --workspace --locked

# 32-bit Wine is a large install, so its tests stand apart.
test-wine32:
	@scripts/setup.sh wine32
	cargo test --locked --test corpus --test cli -- --ignored wine32
