file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(keyless_mpi ${sources})
set_target_properties(keyless_mpi PROPERTIES OUTPUT_NAME keyless-mpi RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
    INSTALL_RPATH_USE_LINK_PATH ON) # a cluster's MPI is seldom in the system's folders
target_link_libraries(keyless_mpi PRIVATE keyless_commands MPI::MPI_C)
keyless_warnings(keyless_mpi)

install(TARGETS keyless_mpi RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
