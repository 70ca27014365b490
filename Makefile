# Every target first installs what it lacks. All of them share one release build.

NEED := sim/need.sh
TO_BUILD := cargo verilator cc c++
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := matchwire-$(VERSION)-$(shell uname -m)-linux

.PHONY: demo build test lint dist docs

demo: build
	cargo run --release --locked --quiet -- demo

build:
	@$(NEED) $(TO_BUILD)
	cargo build --release --locked

test:
	@$(NEED) $(TO_BUILD) iverilog NPmpich2 mpicc.mpich
	cargo test --release --locked --workspace

lint:
	@$(NEED) $(TO_BUILD) cargo-fmt cargo-clippy shellcheck cppcheck
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run $(NEED)
	cppcheck --quiet --error-exitcode=1 --enable=warning,portability --inline-suppr \
		-Isw/mpi/include examples sim/cli/bench tests/programs

dist:
	@$(NEED) $(TO_BUILD)
	cargo build --release --locked --target-dir target
	mkdir -p dist
	cp target/release/matchwire LICENSE-APACHE LICENSE-MIT README.md dist/
	tar -C dist -czf dist/$(DIST).tar.gz --transform 's|^|$(DIST)/|' \
		matchwire LICENSE-APACHE LICENSE-MIT README.md

docs:
	@$(NEED) cargo cc
	cargo run --release --locked --quiet -p matchwire-spec --example manual >docs/registers.md.new
	mv docs/registers.md.new docs/registers.md
