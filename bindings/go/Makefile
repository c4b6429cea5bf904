# The Go module. README.md says how to install what `make package` builds.
OUT ?= ../../build/bindings/go
PACKAGES ?= ../../build/packages
CASES ?= ../../build/bindings/cases/cases.tsv
KEYLESS ?= ../../build/plain/keyless

MODULE := keyless.example/keyless
VERSION := v0.1.0
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2

stage := $(OUT)/stage/$(MODULE)@$(VERSION)
proxy := $(abspath $(PACKAGES))/go/$(MODULE)/@v

.PHONY: package sources test test-race test-install lint bench

# A GOPROXY folder. A module's zip may list only files.
package: sources
	rm -rf $(OUT)/stage $(proxy)
	mkdir -p $(stage)/internal $(proxy)
	cp go.mod README.md ../../LICENSE $(filter-out %_test.go,$(wildcard *.go)) $(stage)
	cp -R internal/reader internal/avx2 $(stage)/internal
	sed '/\*\//q' internal/reader/xxhash.h >$(stage)/LICENSE.xxhash
	cd $(OUT)/stage && cmake -E tar cf $(proxy)/$(VERSION).zip --format=zip $$(find $(MODULE)@$(VERSION) -type f | sort)
	cp go.mod $(proxy)/$(VERSION).mod
	echo '{"Version": "$(VERSION)"}' >$(proxy)/$(VERSION).info
	echo $(VERSION) >$(proxy)/list

# Each package has its own copy of the headers, because Go's build cache sees only the files in a package's folder.
sources:
	../copy-reader $(OUT)/c
	cp $(OUT)/c/reader.[ch] internal/reader
	for folder in internal/reader internal/avx2; do \
	    cp $(addprefix $(OUT)/c/,keyless_inline.h xxhash.h lookups.h) $$folder && \
	    cat internal/prelude.h $(OUT)/c/lookups.c >$$folder/lookups.c || exit; \
	done

test: sources
	CASES=$(abspath $(CASES)) go test -count=1 $(TEST_FLAGS) .

# This compiles the standard library again, so it takes a while.
test-race:
	GOEXPERIMENT=cgocheck2 $(MAKE) test TEST_FLAGS=-race

test-install: package
	./test-install $(abspath $(PACKAGES)) $(abspath $(KEYLESS))

lint: sources
	gofmt -d .
	go vet ./...
	go run $(STATICCHECK) ./...

bench: sources
	go run ./internal/bench $(TABLE) $(TYPE) $(KEYS)
