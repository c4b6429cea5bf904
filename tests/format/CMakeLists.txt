add_test(NAME format COMMAND_EXPAND_LISTS COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR} "$<$<BOOL:${KEYLESS_SANITIZE}>:-m;not big>")
set_tests_properties(format PROPERTIES TIMEOUT 1200 ENVIRONMENT "${programs}")
