# Spark is slow to start, so only the plain build runs these.
if(KEYLESS_CLI AND KEYLESS_PYTHON AND NOT KEYLESS_SANITIZE)
    add_test(NAME spark COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(spark PROPERTIES COST 100 TIMEOUT 1200 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
