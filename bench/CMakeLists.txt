# One program per library, each the harness plus that library's contenders. A peer that is not installed is left out.

enable_language(CXX)

add_library(bench_system STATIC harness/count.c harness/system.c)
target_include_directories(bench_system PUBLIC harness ${PROJECT_SOURCE_DIR}/include)
keyless_warnings(bench_system)

# The harness for keys in memory, and the one for large builds from generated keys.
add_library(bench_harness OBJECT
    harness/arguments.c harness/check.c harness/keys.c harness/main.c harness/measure.c harness/skew.c)
add_library(bench_scale OBJECT scale/bijection.c scale/main.c scale/range.c)
foreach(harness bench_harness bench_scale)
    target_link_libraries(${harness} PUBLIC bench_system Threads::Threads m)
    keyless_warnings(${harness})
endforeach()

function(bench_add_program name harness)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ${harness})
    keyless_warnings(${name})
endfunction()

# Unlike keyless, a peer is compiled for the CPU at hand.
function(bench_add_peer name source)
    bench_add_program(${name} bench_harness ${source})
    target_compile_options(${name} PRIVATE -march=native)
    target_link_libraries(${name} PRIVATE keyless_xxhash)
endfunction()

function(bench_add_keyless name library)
    bench_add_program(bench-${name} bench_harness
        contenders/build.c contenders/exclude.c contenders/keyless.c scale/range.c)
    target_compile_definitions(bench-${name} PRIVATE BENCH_NAME="${name}")
    target_link_libraries(bench-${name} PRIVATE ${library})
endfunction()

bench_add_keyless(keyless keyless_static)

set(BENCH_RELEASED_DIR "" CACHE PATH "The sources of the last release, with its static library in build/")
if(EXISTS ${BENCH_RELEASED_DIR}/build/libkeyless.a)
    bench_add_keyless(released ${BENCH_RELEASED_DIR}/build/libkeyless.a)
    target_include_directories(bench-released BEFORE PRIVATE ${BENCH_RELEASED_DIR}/include)
    target_compile_definitions(bench-released PRIVATE KEYLESS_METHOD_SPLIT=8) # which the release lacks, and refuses
endif()

bench_add_program(bench-scale bench_scale scale/keyless.c)
target_link_libraries(bench-scale PRIVATE keyless_static)

bench_add_program(bench-bindings bench_system contenders/bindings.c)
target_link_libraries(bench-bindings PRIVATE keyless_static m)

add_library(bench-grid MODULE grid/calls.c)
target_link_libraries(bench-grid PRIVATE keyless_shared)
keyless_warnings(bench-grid)

# The inline reader gets the peers' flags. The library builds its tables.
bench_add_program(bench-inline bench_harness contenders/build.c contenders/inline.c)
target_link_libraries(bench-inline PRIVATE keyless_inline keyless_static)
set_source_files_properties(contenders/inline.c PROPERTIES COMPILE_OPTIONS -march=native)

# The programs whose code the row inline-size measures.
add_custom_target(bench-sizes)
foreach(method all sweep slots ribbon peel bbhash entropy cascade split)
    foreach(calls every single)
        set(name bench-size-${method}-${calls})
        bench_add_program(${name} keyless_inline contenders/size.c)
        add_dependencies(bench-sizes ${name})
        target_compile_options(${name} PRIVATE -Os $<$<STREQUAL:${calls},single>:-DBENCH_SINGLE_ONLY>)
        if(NOT method STREQUAL all)
            string(TOUPPER ${method} METHOD)
            target_compile_definitions(${name} PRIVATE "KEYLESS_METHODS=(1u << KEYLESS_METHOD_${METHOD})")
            # clang-tidy would read the source once for each program.
            set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
        endif()
    endforeach()
endforeach()

bench_add_peer(bench-floor contenders/floor.c)

find_path(BENCH_BBHASH_DIR BooPHF.h)
if(BENCH_BBHASH_DIR)
    bench_add_peer(bench-bbhash contenders/bbhash.cpp)
    target_include_directories(bench-bbhash SYSTEM PRIVATE ${BENCH_BBHASH_DIR})
    # GCC reports these for the headers' own code, once it is inlined.
    target_compile_options(bench-bbhash PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
endif()

find_library(BENCH_CMPH_LIBRARY NAMES libcmph.a cmph)
if(BENCH_CMPH_LIBRARY)
    bench_add_peer(bench-chd contenders/chd.c)
    target_link_libraries(bench-chd PRIVATE ${BENCH_CMPH_LIBRARY} m)
endif()

# The static library, as for keyless, so that calls within it are direct.
find_library(BENCH_ROCKSDB_LIBRARY librocksdb.a)
if(BENCH_ROCKSDB_LIBRARY)
    bench_add_peer(bench-rocksdb contenders/rocksdb.cpp)
    target_link_libraries(bench-rocksdb PRIVATE ${BENCH_ROCKSDB_LIBRARY} snappy z bz2 lz4 zstd ${CMAKE_DL_LIBS})
endif()

# The crates take minutes to compile, so their programs are built only for the rows that name them.
set(cargo_folder ${PROJECT_BINARY_DIR}/cargo)
set(rust_peers ${cargo_folder}/release/libkeyless_peers.a)
set(offline_peer ${cargo_folder}/release/libkeyless_offline_peer.a)
set(compressed_peer ${cargo_folder}/release/libkeyless_compressed_peer.a)
add_custom_target(bench_rust_peers
    # RUSTFLAGS would replace the native-CPU flag in peers/.cargo/config.toml.
    COMMAND ${CMAKE_COMMAND} -E env --unset=RUSTFLAGS
            cargo build --release --locked --workspace --target-dir ${cargo_folder}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/peers
    BYPRODUCTS ${rust_peers} ${offline_peer} ${compressed_peer}
    USES_TERMINAL VERBATIM)

function(bench_add_crate name harness library)
    bench_add_program(${name} ${harness} EXCLUDE_FROM_ALL)
    add_dependencies(${name} bench_rust_peers)
    target_link_libraries(${name} PRIVATE ${library} ${CMAKE_DL_LIBS} m)
    target_link_options(${name} PRIVATE -Wl,--gc-sections)
endfunction()

bench_add_crate(bench-rust bench_harness ${rust_peers})
bench_add_crate(bench-compvfunc bench_harness ${compressed_peer})
bench_add_crate(bench-scale-phastr bench_scale ${offline_peer})
