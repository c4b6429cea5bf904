# The Java package. Targets: package, test, test-install, lint, format and bench.
OUT ?= ../../build/bindings/java
PACKAGES ?= ../../build/packages
CASES ?= ../../build/bindings/cases/cases.tsv
KEYLESS ?= ../../build/plain/keyless
CLANG_FORMAT ?= clang-format-22

# Maven's runs are too short to gain from the optimizing compiler.
export MAVEN_OPTS ?= -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
MAVEN = mvn --batch-mode --no-transfer-progress -Dkeyless.out=$(abspath $(OUT))
JAR = $(PACKAGES)/keyless-0.1.0.jar
LIBRARY = $(OUT)/native/keyless-reader
RESOURCES = $(LIBRARY) $(OUT)/notices/LICENSE $(OUT)/notices/LICENSE-xxHash
COPIED = $(addprefix $(OUT)/c/,reader.c reader.h lookups.c lookups.h keyless_inline.h xxhash.h)
OBJECTS = $(OUT)/heap_keys.o $(OUT)/reader.o $(OUT)/lookups.o
COMPILE = $(CC) $(CFLAGS) -std=c11 -O2 -fno-tree-slp-vectorize -fPIC -fvisibility=hidden -I$(OUT)/c $(DEFINES) -c

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
DEFINES = -DREADER_WITH_AVX2
OBJECTS += $(OUT)/lookups-avx2.o
endif

.PHONY: package test test-install lint format bench copy-reader
.DELETE_ON_ERROR:

package: $(JAR)

test: $(RESOURCES)
	KEYLESS=$(abspath $(KEYLESS)) $(MAVEN) -Dkeyless.cases=$(abspath $(CASES)) test

test-install: $(JAR)
	./test-install $(abspath $(JAR)) $(abspath $(KEYLESS))

# Every compilation has -Xlint:all -Werror.
lint: $(RESOURCES) $(OUT)/bench/Bench.class
	$(MAVEN) --quiet spotless:check test-compile
	$(CLANG_FORMAT) --dry-run --Werror src/main/c/*.c
	$(COMPILE) -fsyntax-only -Wall -Wextra -Wconversion -Werror src/main/c/*.c

format:
	$(MAVEN) --quiet spotless:apply
	$(CLANG_FORMAT) -i src/main/c/*.c

# A server has long since touched its heap, so the first touch is not timed.
bench: $(OUT)/bench/Bench.class
	java -XX:+AlwaysPreTouch --enable-native-access=ALL-UNNAMED -cp $(JAR):$(OUT)/bench Bench "$(TABLE)" "$(TYPE)" "$(KEYS)"

$(OUT)/bench/Bench.class: bench/Bench.java $(JAR)
	javac -Xlint:all -Werror -cp $(JAR) -d $(@D) $<

$(JAR): pom.xml $(shell find src/main/java -name '*.java') $(RESOURCES)
	$(MAVEN) --quiet -Dmaven.test.skip package >&2
	mkdir -p $(@D)
	cp $(OUT)/target/$(@F) $@

# The copies keep their times unless they change, so make compiles again only then.
$(COPIED): copy-reader ;
copy-reader:
	../copy-reader $(OUT)/c

$(OUT)/%.o: $(OUT)/c/%.c $(filter %.h,$(COPIED))
	$(COMPILE) $< -o $@

$(OUT)/lookups-avx2.o: $(OUT)/c/lookups.c $(filter %.h,$(COPIED))
	$(COMPILE) -march=x86-64-v3 -DREADER_AVX2_COPY $< -o $@

$(OUT)/heap_keys.o: src/main/c/heap_keys.c $(OUT)/c/reader.h
	$(COMPILE) $< -o $@

$(LIBRARY): $(OBJECTS)
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared $^ -o $@

$(OUT)/notices/LICENSE: ../../LICENSE
	mkdir -p $(@D)
	cp $< $@

# The notice is the first comment in the header.
$(OUT)/notices/LICENSE-xxHash: $(OUT)/c/xxhash.h
	mkdir -p $(@D)
	sed '/\*\//q' $< > $@
