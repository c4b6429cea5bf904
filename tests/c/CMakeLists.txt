# Each test_NAME.c is a program, and the test c_NAME.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC keyless_shared keyless_xxhash PkgConfig::cmocka Threads::Threads m)
target_compile_definitions(test_support PUBLIC TESTS_SANITIZED=$<BOOL:${KEYLESS_SANITIZE}>)
keyless_warnings(test_support)

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source ${programs})
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE test_support)
    keyless_warnings(${program})

    string(REPLACE test_ c_ name ${program})
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
