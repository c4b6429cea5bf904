# Short names for the common jobs. CMake does the building.
#
#   make demo             build the program, then build a table and query it
#   make test             all tests, plain and under AddressSanitizer and UBSan
#   make test-plain       one of the two; ONLY=cli, ONLY=python or ONLY=^c_ picks tests by a regular expression
#   make test-sanitize
#   make test-platforms   the next six; QUICK=1 runs the golden files and a few other tests on each
#   make test-threads     threaded builds and concurrent readers, under ThreadSanitizer
#   make test-arm         cross-compiled for aarch64, under qemu
#   make test-old-x86     under qemu, on an x86-64 with nothing past SSE3
#   make test-clang
#   make test-pythons     the oldest NumPy, the newest Python and free-threaded Python, from conda-forge
#   make test-refusals    unsupported platforms fail to configure
#   make coverage         the lines of src/ that the C, command-line, format and fault tests run; ONLY picks others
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
OPTIONS_threads = -DKEYLESS_SANITIZE_THREADS=ON
OPTIONS_arm = --toolchain cmake/aarch64.cmake --no-warn-unused-cli
OPTIONS_clang = -DCMAKE_C_COMPILER=clang
OPTIONS_coverage = -DKEYLESS_COVERAGE=ON
SMALL_TESTS = $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON -DKEYLESS_SMALL_TESTS=ON \
	-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON

SUITE = $(if $(QUICK),quick,all)
EMULATOR_arm = qemu-aarch64 -L /usr/aarch64-linux-gnu
EMULATOR_old-x86 = qemu-x86_64 -cpu qemu64
PLATFORMS = test-threads test-arm test-old-x86 test-clang

.PHONY: $(PLATFORMS) test-platforms test-pythons test-refusals sysroot coverage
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

test-platforms: $(PLATFORMS) test-pythons test-refusals

test-threads: SUITE = threads$(if $(QUICK),-quick)
test-arm: sysroot

$(filter-out $(if $(QUICK),test-old-x86),$(PLATFORMS)): test-%:
	@scripts/need build test platforms
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/$* $(SMALL_TESTS) $(OPTIONS_$*)
	tests/platforms/run $(BUILD)/$* $(SUITE) $(EMULATOR_$*)

ifdef QUICK
# The quick tests need no smaller inputs, so they take the programs of test-plain and save compiling.
test-old-x86:
	@scripts/need build test platforms
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	tests/platforms/run $(BUILD)/plain quick $(EMULATOR_old-x86)
endif

sysroot:
	@scripts/sysroot arm

test-pythons:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	cmake --build $(BUILD)/plain -j $(JOBS) --target keyless_static keyless_cli save_bbhash
	tests/platforms/pythons $(BUILD)/plain

test-refusals:
	@scripts/need build platforms
	tests/platforms/refusals

# A test that forbids writing files must not see gcov's complaint on its standard error.
coverage:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/$@ $(SMALL_TESTS) $(OPTIONS_$@)
	cmake --build $(BUILD)/$@ -j $(JOBS)
	find $(BUILD)/$@ -name '*.gcda' -delete
	GCOV_ERROR_FILE=/dev/null PYTEST_ADDOPTS='-m "not big"' ctest --test-dir $(BUILD)/$@ -j $(JOBS) \
		--output-on-failure --no-tests=error -R '$(or $(ONLY),^(c_|cli|format|faults))'; \
		status=$$?; scripts/line_coverage.py $(BUILD)/$@ && exit $$status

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
