# The packages compile these files themselves. This target gives clang-tidy their flags.
set(bindings ${PROJECT_SOURCE_DIR}/bindings)
add_library(bindings_reader OBJECT EXCLUDE_FROM_ALL
    ${bindings}/common/lookups.c ${bindings}/common/reader.c ${bindings}/java/src/main/c/heap_keys.c)
target_include_directories(bindings_reader PRIVATE ${bindings}/common)
target_link_libraries(bindings_reader PRIVATE keyless_inline)
keyless_warnings(bindings_reader)
