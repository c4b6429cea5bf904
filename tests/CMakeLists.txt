add_subdirectory(c)

if(KEYLESS_CLI)
    find_program(KEYLESS_PYTEST pytest REQUIRED)
    add_test(NAME cli COMMAND ${KEYLESS_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
    # The cost starts this long test first.
    set_tests_properties(cli PROPERTIES COST 100 TIMEOUT 1200
        ENVIRONMENT "KEYLESS=$<TARGET_FILE:keyless_cli>;SAVE_BBHASH=$<TARGET_FILE:save_bbhash>")
endif()

# These check the libraries as users get them, which is without sanitizers.
if(NOT KEYLESS_SANITIZE)
    add_test(NAME symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/symbols
        ${PROJECT_SOURCE_DIR}/include/keyless.h $<TARGET_FILE:keyless_shared> $<TARGET_FILE:keyless_static>)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${PROJECT_BINARY_DIR} $<BOOL:${KEYLESS_CLI}>)
endif()
