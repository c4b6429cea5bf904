# Each test_NAME.c is a program, and the test c_NAME.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# The BBHash authors' library writes the files that the tests import. It is not under test, so it has no sanitizers.
enable_language(CXX)
find_path(KEYLESS_BOOPHF_DIR BooPHF.h REQUIRED)
add_executable(save_bbhash support/save_bbhash.cpp)
target_include_directories(save_bbhash SYSTEM PRIVATE ${KEYLESS_BOOPHF_DIR})
target_link_libraries(save_bbhash PRIVATE Threads::Threads)
keyless_warnings(save_bbhash)
target_compile_options(save_bbhash PRIVATE -O1 -fno-sanitize=all $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_options(save_bbhash PRIVATE -fno-sanitize=all)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC keyless_shared keyless_xxhash PkgConfig::cmocka Threads::Threads m)
target_compile_definitions(test_support PUBLIC
    TESTS_SMALL=$<OR:$<BOOL:${KEYLESS_SANITIZE}>,$<BOOL:${KEYLESS_SMALL_TESTS}>>)
target_compile_definitions(test_support PRIVATE TESTS_COVERAGE=$<BOOL:${KEYLESS_COVERAGE}>)
keyless_warnings(test_support)

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source ${programs})
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE test_support)
    keyless_warnings(${program})

    string(REPLACE test_ c_ name ${program})
    if(program STREQUAL test_every_size)
        # Its promises are slow, so each is a test of its own, and they run side by side.
        file(STRINGS ${source} promises REGEX "PROMISE\\(")
        list(TRANSFORM promises REPLACE ".*PROMISE\\(([a-z0-9_]+).*" "\\1")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
        foreach(promise ${promises})
            add_test(NAME ${name}_${promise} COMMAND ${program} ${promise}*)
            set_tests_properties(${name}_${promise} PROPERTIES TIMEOUT 600 COST 50)
        endforeach()
    else()
        add_test(NAME ${name} COMMAND ${program})
        set_tests_properties(${name} PROPERTIES TIMEOUT 600)
    endif()
endforeach()

# Every test takes the best kernels that the CPU has, and many the portable ones too. That leaves out AVX2 where there is
# AVX-512.
foreach(name damage exclusions lookups widths)
    add_test(NAME c_${name}_avx2 COMMAND test_${name})
    set_tests_properties(c_${name}_avx2 PROPERTIES TIMEOUT 600 ENVIRONMENT KEYLESS_CPU=avx2)
endforeach()

target_compile_definitions(test_import PRIVATE SAVE_BBHASH="$<TARGET_FILE:save_bbhash>")
add_dependencies(test_import save_bbhash)
