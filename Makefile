# Short names for the common jobs. CMake does the building.
#
#   make demo             build the program, then build a table and query it
#   make test             the tests, in a few minutes; ONLY=cli, ONLY=python or ONLY=^c_ picks by a regular expression
#   make test-plain       the same with Spark and the slow variants: large inputs, every size, AVX2 beside AVX-512
#   make test-sanitize    under AddressSanitizer and UBSan; QUICK=1 samples the command line's cases
#   make test-wheel       build a wheel, audit it, and use it outside the checkout
#   make test-bindings    test, install and lint the packages for Rust, Go, Java and JavaScript; ONLY=go picks one
#   make packages         build those packages into build/packages; ONLY likewise
#   make test-platforms   the next eleven; QUICK=1 shares builds, and runs the golden files and a few other tests
#   make test-threads     threaded builds and concurrent readers, under ThreadSanitizer
#   make test-arm         cross-compiled for aarch64, under qemu
#   make test-old-x86     under qemu, on an x86-64 with nothing past SSE3
#   make test-clang
#   make test-posix       by Clang and without Linux's extras, as on macOS
#   make test-musl
#   make test-macos       only compiles and links, for Intel and ARM
#   make test-wasm        the inline reader as WebAssembly, under Node
#   make test-no-gil      the package on free-threaded Python, from conda-forge
#   make test-refusals    unsupported platforms fail to configure
#   make test-workflows   actionlint on the GitHub workflow, and cibuildwheel's reading of its configuration
#   make test-windows     the inline reader built by MinGW, under Wine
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
OPTIONS_plain = -DKEYLESS_PYTHON=ON -DKEYLESS_SMALL_TESTS=$(IS_SMALL)
IS_SMALL = OFF
OPTIONS_sanitize = -DKEYLESS_SANITIZE=ON
OPTIONS_threads = -DKEYLESS_SANITIZE_THREADS=ON
OPTIONS_arm = --toolchain cmake/aarch64.cmake -Wno-unused-cli
OPTIONS_clang = -DCMAKE_C_COMPILER=clang-22
OPTIONS_posix = $(OPTIONS_clang) -DKEYLESS_POSIX=ON
OPTIONS_coverage = -DKEYLESS_COVERAGE=ON
SMALL_TESTS = $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON -DKEYLESS_SMALL_TESTS=ON \
	-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
# A build for another C library has no C tests, which need cmocka, and takes a copy of this Python's headers.
FOREIGN = $(WITH_VENV) -DKEYLESS_WERROR=ON -DKEYLESS_PYTHON=ON -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
	-DPython_INCLUDE_DIR=$(abspath $(BUILD))/python-headers -Wno-unused-cli
# A build for size compiles one copy of each look-up, not dozens. That is enough to test a C library or a wheel.
BUILD_TYPE = $(if $(QUICK),MinSizeRel,Release)

SUITE = $(if $(QUICK),quick,all)
EMULATOR_arm = qemu-aarch64 -L /usr/aarch64-linux-gnu
EMULATOR_old-x86 = qemu-x86_64 -cpu qemu64
PLATFORMS = test-threads test-arm test-old-x86 test-clang test-posix

.PHONY: $(PLATFORMS) test-platforms test-own-builds test-no-gil test-refusals sysroot coverage
.PHONY: test-musl test-macos test-wasm test-windows test-workflows test-wheel foreign
.PHONY: demo test test-plain test-sanitize test-large fuzz lint format bench
# Each job uses every core by itself, and two cannot install packages at once.
.NOTPARALLEL:

demo:
	@scripts/need build
	$(CONFIGURE) -B $(BUILD)/release
	cmake --build $(BUILD)/release -j $(JOBS) --target keyless_cli
	@examples/demo $(BUILD)/release/keyless

# `make test` leaves to `make test-plain` what repeats other tests on more or larger inputs, and Spark, which is slow.
test: export PYTEST_ADDOPTS += -m "not big"
test: IS_SMALL = ON
test: SKIPPED = $(if $(ONLY),,-E '^c_every_size|_avx2$$|^spark$$')
test: test-plain

# A sanitized program is slow to start. The C tests left out here run the code of others again, to count or to measure.
ifdef QUICK
test-sanitize: export SAMPLE_CASES = 1
test-sanitize: SKIPPED = -E '^c_(every_size|key_shapes|strangers|(exclusions|widths)_avx2)'
endif

test-plain test-sanitize: test-%:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/$* $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_$*)
	cmake --build $(BUILD)/$* -j $(JOBS)
	ctest --test-dir $(BUILD)/$* -j $(JOBS) --output-on-failure --no-tests=error -R '$(or $(ONLY),.)' $(SKIPPED)

test-wheel:
	@scripts/need build test
	@scripts/venv
	@scripts/sysroot sources
	tests/install/wheel $(BUILD) $(BUILD_TYPE)

LANGUAGES = $(or $(ONLY),java rust go javascript)
.PHONY: test-bindings packages

test-bindings:
	@scripts/need build test lint $(LANGUAGES) $(if $(filter javascript,$(LANGUAGES)),browser)
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	cmake --build $(BUILD)/plain -j $(JOBS) --target keyless_cli
	tests/bindings/run $(BUILD) $(LANGUAGES)

# Zig, from PyPI, compiles the WebAssembly.
packages:
	@scripts/need build $(LANGUAGES)
	@$(if $(filter javascript,$(LANGUAGES)),scripts/venv)
	set -e; for each in $(LANGUAGES); do \
		$(MAKE) -C bindings/$$each package OUT=$(abspath $(BUILD))/bindings/$$each \
			PACKAGES=$(abspath $(BUILD))/packages PYTHON=$(abspath $(BUILD))/venv/bin/python; \
	done

fuzz:
	@scripts/need build test fuzz
	$(CONFIGURE) -B $(BUILD)/fuzz -DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link \
		-DKEYLESS_TESTS=ON -DKEYLESS_SANITIZE=ON -DKEYLESS_FUZZ=ON
	@tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

KEYS ?= 4400000000
test-large:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	cmake --build $(BUILD)/plain -j $(JOBS) --target test_large
	TMPDIR=$(abspath $(BUILD)) $(BUILD)/plain/tests/c/test_large --keys $(KEYS) 'large_$(ONLY)*'

test-platforms: test-own-builds test-old-x86 test-no-gil
# These never touch the plain build, so .ci/run can run them beside it.
test-own-builds: $(filter-out test-old-x86,$(PLATFORMS)) test-musl test-macos test-wasm test-refusals test-workflows

test-posix: SUITE = posix$(if $(QUICK),-quick)
test-threads: SUITE = threads$(if $(QUICK),-quick)
test-arm: sysroot

$(filter-out $(if $(QUICK),test-old-x86 test-clang),$(PLATFORMS)): test-%:
	@scripts/need build test platforms
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/$* $(SMALL_TESTS) $(OPTIONS_$*)
	tests/platforms/run $(BUILD)/$* $(SUITE) $(EMULATOR_$*)

# The quick tests take the programs of other jobs, and save compiling.
ifdef QUICK
test-clang: test-posix
	tests/platforms/run $(BUILD)/posix quick

test-old-x86:
	@scripts/need build test platforms
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	tests/platforms/run $(BUILD)/plain old-x86-quick $(EMULATOR_old-x86)
endif

sysroot:
	@scripts/sysroot arm

foreign:
	@scripts/need build test platforms
	@scripts/venv
	@scripts/sysroot sources
	@tests/platforms/python-headers $(BUILD)

test-musl: foreign
	$(CONFIGURE) -B $(BUILD)/musl $(FOREIGN) --toolchain cmake/musl.cmake \
		-DCMAKE_BUILD_TYPE=$(BUILD_TYPE)
	cmake --build $(BUILD)/musl -j $(JOBS)
	tests/platforms/run $(BUILD)/musl musl$(if $(QUICK),-quick)

# Nothing is run, so the quick form saves the time that optimizing takes. It also leaves out Intel Macs.
test-macos: foreign
	set -e; for cpu in $(if $(QUICK),,x86_64) arm64; do \
		$(CONFIGURE) -B $(BUILD)/macos-$$cpu $(FOREIGN) --toolchain cmake/macos.cmake -DCMAKE_OSX_ARCHITECTURES=$$cpu \
			-DCMAKE_C_FLAGS_RELEASE='$(if $(QUICK),-O0,-O3) -DNDEBUG -g0'; \
		cmake --build $(BUILD)/macos-$$cpu -j $(JOBS); \
	done

test-wasm test-windows: test-%:
	@scripts/need build test $*
	@scripts/venv
	tests/inline/platforms $* $(BUILD)

test-workflows:
	@scripts/need build test
	@scripts/venv
	tests/platforms/workflows $(BUILD)

test-no-gil:
	@scripts/need build test
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/plain $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_WERROR=ON $(OPTIONS_plain)
	cmake --build $(BUILD)/plain -j $(JOBS) --target keyless_static keyless_cli save_bbhash
	tests/platforms/no-gil $(BUILD)/plain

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

# clang-tidy needs the files that the build generates. Any bytes will do for the example's table.
lint:
	@scripts/need build test lint
	@scripts/venv
	$(CONFIGURE) -B $(BUILD)/lint $(WITH_VENV) -DKEYLESS_TESTS=ON -DKEYLESS_BENCH=ON -DKEYLESS_PYTHON=ON
	cmake --build $(BUILD)/lint --target keyless_inline_header
	echo 0 > $(BUILD)/lint/examples/keywords.inc
	@scripts/lint check

format:
	@scripts/need lint
	@scripts/venv
	@scripts/lint format

bench:
	bench/run $(ARGS)
