# The JavaScript package:  make package | test | test-install | lint | bench
OUT ?= ../../build/bindings/javascript
PACKAGES ?= ../../build/packages
CASES ?= ../../build/bindings/cases/cases.tsv
KEYLESS ?= ../../build/plain/keyless
PYTHON ?= $(abspath ../../build/venv/bin/python)

STAGE := $(OUT)/package
TARBALL := $(PACKAGES)/keyless-0.1.0.tgz
TOOLS := node_modules/.package-lock.json
NODE_TEST := CASES=$(abspath $(CASES)) KEYLESS=$(abspath $(KEYLESS)) TARBALL=$(abspath $(TARBALL)) \
    STAGE=$(abspath $(STAGE)) node --test --test-timeout=300000

# A reactor has no main function. The reader makes no system call, so the module imports nothing.
WASM_FLAGS := -target wasm32-wasi -mexec-model=reactor -msimd128 -mbulk-memory -std=c11 -O2 -fno-tree-slp-vectorize \
    -Wall -Wextra -Werror -s -rdynamic -Wl,--export=malloc,--export=free -Wl,-z,stack-size=262144
SOURCES := $(addprefix $(OUT)/c/,reader.c lookups.c reader.h lookups.h keyless_inline.h xxhash.h)

.PHONY: package test test-install lint bench copy-reader
.DELETE_ON_ERROR:

package: $(TARBALL)

test: src/reader.wasm $(TARBALL)
	$(NODE_TEST) 'test/*.test.ts'

test-install: $(TARBALL)
	$(NODE_TEST) test/install.ts

lint: $(TOOLS)
	node_modules/.bin/tsc
	node_modules/.bin/biome ci --error-on-warnings

bench: src/reader.wasm
	node bench.ts $(TABLE) $(TYPE) $(KEYS)

$(TOOLS): package-lock.json
	npm ci --no-audit --no-fund

copy-reader:
	../copy-reader $(OUT)/c

# The empty recipe makes make look at the files' times again, so that only a real change is compiled.
$(SOURCES): copy-reader ;

$(OUT)/reader.wasm: $(SOURCES) Makefile
	$(PYTHON) -m ziglang cc $(WASM_FLAGS) -I$(OUT)/c $(filter %.c,$^) -o $@

# The tests and the benchmark run the TypeScript in place, which looks for the module beside itself.
src/reader.wasm: $(OUT)/reader.wasm
	cp $< $@

$(TARBALL): $(OUT)/reader.wasm $(TOOLS) $(wildcard src/*.ts example/* tsconfig*.json) package.json README.md ../../LICENSE
	rm -rf $(STAGE)
	node_modules/.bin/tsc -p tsconfig.build.json --outDir $(STAGE)/dist
	install -m 644 $(OUT)/reader.wasm $(STAGE)/dist
	cp -R package.json README.md example ../../LICENSE $(STAGE)
	sed '/\*\//q' $(OUT)/c/xxhash.h >$(STAGE)/NOTICE
	mkdir -p $(PACKAGES)
	cd $(STAGE) && npm pkg delete devDependencies && npm pack --silent --pack-destination $(abspath $(PACKAGES))
