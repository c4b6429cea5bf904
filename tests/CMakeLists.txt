add_subdirectory(bindings)
add_subdirectory(c)
add_subdirectory(fuzz)
add_subdirectory(inline)

if(KEYLESS_CLI)
    find_package(Python 3.15 REQUIRED COMPONENTS Interpreter)
    set(programs "KEYLESS=$<TARGET_FILE:keyless_cli>" "SAVE_BBHASH=$<TARGET_FILE:save_bbhash>")

    # Runs the folder NAME, with any further arguments in the environment. The cost starts these long tests first.
    function(keyless_pytest name)
        add_test(NAME ${name} COMMAND_EXPAND_LISTS COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
            ${CMAKE_CURRENT_SOURCE_DIR}/${name} "$<$<BOOL:${KEYLESS_SANITIZE}>:-m;not big>")
        set_tests_properties(${name} PROPERTIES COST 100 TIMEOUT 1200 ENVIRONMENT "${programs};${ARGN}")
    endfunction()

    keyless_pytest(cli)
    add_subdirectory(format)
    add_subdirectory(faults)
    if(TARGET keyless_mpi AND NOT KEYLESS_SANITIZE)
        add_subdirectory(mpi)
    endif()
    if(KEYLESS_PYTHON)
        keyless_pytest(python PYTHONPATH=${PROJECT_BINARY_DIR}/python)
        add_subdirectory(spark)
    endif()
    # The examples use every interface.
    if(KEYLESS_PYTHON AND TARGET keyless_mpi AND NOT KEYLESS_SANITIZE)
        keyless_pytest(docs PYTHONPATH=${PROJECT_BINARY_DIR}/python
            KEYLESS_MPI=$<TARGET_FILE:keyless_mpi> MPIEXEC=${MPIEXEC_EXECUTABLE}
            LIBKEYLESS=$<TARGET_FILE:keyless_static> CC=${CMAKE_C_COMPILER} CPATH=${PROJECT_BINARY_DIR}/include)
    endif()
endif()

# These check the libraries as users get them, which is without sanitizers.
if(NOT KEYLESS_SANITIZE)
    add_test(NAME symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/symbols
        ${PROJECT_SOURCE_DIR}/include $<TARGET_FILE:keyless_shared> $<TARGET_FILE:keyless_static>)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${PROJECT_BINARY_DIR} $<BOOL:${KEYLESS_CLI}>)
endif()
