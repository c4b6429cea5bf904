# replay_TARGET runs a target's seeds and corpus as the test fuzz_TARGET. `make fuzz` links it with libFuzzer too.

option(KEYLESS_FUZZ "Link the fuzz targets with libFuzzer; CMAKE_C_FLAGS must have -fsanitize=fuzzer-no-link" OFF)

add_library(fuzz_support STATIC fuzz.c seeds.c)
target_link_libraries(fuzz_support PUBLIC keyless_static)
keyless_warnings(fuzz_support)
add_library(fuzz_replay STATIC replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_support)
keyless_warnings(fuzz_replay)

# Further arguments are libraries and linker options.
function(keyless_fuzz_target name source)
    add_library(target_${name} OBJECT ${source})
    target_link_libraries(target_${name} PUBLIC fuzz_support ${ARGN})
    keyless_warnings(target_${name})

    add_executable(replay_${name})
    target_link_libraries(replay_${name} PRIVATE target_${name} fuzz_replay)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    file(MAKE_DIRECTORY ${folder})
    string(REGEX REPLACE "_inline$" "" kept ${name}) # table_inline shares the corpus of table
    file(GLOB corpus CONFIGURE_DEPENDS corpus/${kept}/*)
    add_test(NAME fuzz_${name} COMMAND replay_${name} ${folder} ${corpus})
    set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 600)

    if(KEYLESS_FUZZ)
        add_executable(fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE target_${name} -fsanitize=fuzzer)
    endif()
endfunction()

keyless_fuzz_target(build build.c)
keyless_fuzz_target(import import.c)
keyless_fuzz_target(patch patch.c keyless_xxhash)
target_include_directories(target_patch PRIVATE ${PROJECT_SOURCE_DIR}/src)
keyless_fuzz_target(table table.c keyless_xxhash)
target_include_directories(target_table PRIVATE ${PROJECT_SOURCE_DIR}/src)

keyless_fuzz_target(table_inline table.c keyless_xxhash keyless_inline)
target_sources(target_table_inline PRIVATE inline_reader.c)
target_include_directories(target_table_inline PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(target_table_inline PRIVATE WITH_INLINE_READER)
set_source_files_properties(inline_reader.c PROPERTIES COMPILE_OPTIONS "-O1;-g1") # to compile sooner

if(KEYLESS_CLI)
    foreach(format lines tsv csv u64le fasta)
        keyless_fuzz_target(${format} input.c keyless_commands -Wl,--wrap=read)
        target_compile_definitions(target_${format} PRIVATE FORMAT_NAME="${format}")
    endforeach()
endif()
