add_test(NAME mpi COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(mpi PROPERTIES COST 100 TIMEOUT 1200 ENVIRONMENT
    "${programs};KEYLESS_MPI=$<TARGET_FILE:keyless_mpi>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
