cmake_minimum_required(VERSION 3.24)

file(STRINGS include/keyless.h version_line REGEX "^#define KEYLESS_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(keyless VERSION ${version} LANGUAGES C
        DESCRIPTION "Read-only maps, filters and minimal perfect hashes that do not store their keys")

option(KEYLESS_CLI "Build the keyless program" ${PROJECT_IS_TOP_LEVEL})
option(KEYLESS_TESTS "Build the tests and the examples" OFF)
option(KEYLESS_BENCH "Build the benchmarks" OFF)
option(KEYLESS_WERROR "Treat warnings as errors" OFF)
option(KEYLESS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(GNUInstallDirs)
include(cmake/Platform.cmake)
include(cmake/Flags.cmake)
include(cmake/XxHash.cmake)
include(cmake/Library.cmake)

if(KEYLESS_CLI)
    add_subdirectory(cli)
endif()
if(KEYLESS_BENCH)
    add_subdirectory(bench)
endif()
if(KEYLESS_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
