# Short names for the common jobs. CMake does the building.
#
#   make demo             build the program, then build a table and query it
#   make test             all tests, plain and under AddressSanitizer and UBSan
#   make test-plain       one of the two; ONLY=cli, ONLY=python or ONLY=^c_ picks tests by a regular expression
#   make test-sanitize
#   make fuzz             run each libFuzzer target for FUZZ_SECONDS=600; ONLY=csv picks one
#   make test-large       tables of more than 2^32 keys, in 8 GB of memory and 5 GB of disk; ONLY=peel picks a method
#   make lint             the formatters' checks, clang-tidy, ruff and mypy
#   make format
#   make bench ARGS=...   see bench/run --help

BUILD ?= build
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
export BUILD JOBS

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING
WITH_VENV = -DPython_EXECUTABLE=$(abspath $(BUILD))/venv/bin/python
OPTIONS_plain = -DKEYLESS_PYTHON=ON
OPTIONS_sanitize = -DKEYLESS_SANITIZE=ON

.PHONY: demo test test-plain test-sanitize test-large fuzz lint format bench
# Each job uses every core by itself, and two cannot install packages at once.
.NOTPARALLEL:

demo:
	@scripts/need build
	$(CONFIGURE) -B $(BUILD)/release
	cmake --build $(BUILD)/release -j $(JOBS) --target keyless_cli
	@examples/demo $(BUILD)/release/keyless

test: test-plain test-sanitize

test-plain test-sanitize: test-%:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/$* $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_$*)
	cmake --build $(BUILD)/$* -j $(JOBS)
	ctest --test-dir $(BUILD)/$* -j $(JOBS) --output-on-failure --no-tests=error -R '$(or $(ONLY),.)'

fuzz:
	@scripts/need build test fuzz
	$(CONFIGURE) -B $(BUILD)/fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link \
		-DKEYLESS_TESTS=ON -DKEYLESS_SANITIZE=ON -DKEYLESS_FUZZ=ON
	@tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

KEYS ?= 4400000000
test-large:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	cmake --build $(BUILD)/plain -j $(JOBS) --target test_large
	TMPDIR=$(abspath $(BUILD)) $(BUILD)/plain/tests/c/test_large --keys $(KEYS) 'large_$(ONLY)*'

lint:
	@scripts/need build test lint
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/lint $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_BENCH=ON -DKEYLESS_PYTHON=ON
	@scripts/lint check

format:
	@scripts/need lint
	@scripts/venv
	@scripts/lint format

bench:
	bench/run $(ARGS)
