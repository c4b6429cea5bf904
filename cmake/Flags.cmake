# Compiler settings for every target of the project. None depends on the CPU that runs the build.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds round differently, and results must not depend on the CPU.
add_compile_options(-ffp-contract=off)
# Clang rejects these two for macOS, where calls within a library are direct already.
if(NOT APPLE)
    add_compile_options(-fno-semantic-interposition)
    # A large frame must hit the guard page of a stack that is too small, rather than step over it.
    add_compile_options(-fstack-clash-protection)
endif()
# Pairing two words in a vector right after they were stored one by one stalls the CPU, and GCC does that to signatures.
add_compile_options(-fno-tree-slp-vectorize)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # Scheduling before registers are given out starts so many loads early that the solvers' vectors go to the stack.
    add_compile_options(-fno-schedule-insns)
endif()

if(KEYLESS_SANITIZE)
    # Instrumented kernels are slow to compile at -O3 or with more debugging information than line numbers.
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
    add_link_options(-fsanitize=address,undefined)
endif()

if(KEYLESS_SANITIZE_THREADS)
    add_compile_options(-fsanitize=thread -O1 -g1)
    add_link_options(-fsanitize=thread)
endif()

if(KEYLESS_COVERAGE)
    # Threads that update a counter without atomics lose counts, and gcov derives most lines from differences of them.
    add_compile_options(--coverage -fprofile-update=atomic -O1)
    add_link_options(--coverage)
endif()

function(keyless_warnings target)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow -Wundef -Wvla -Wformat=2 -Wpointer-arith -Wimplicit-fallthrough
        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wwrite-strings>"
        $<$<BOOL:${KEYLESS_WERROR}>:-Werror>)
endfunction()
