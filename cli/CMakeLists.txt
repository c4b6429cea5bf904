# All of the program but main, for keyless-mpi to share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
list(REMOVE_ITEM sources main.c)
add_library(keyless_commands STATIC ${sources})
target_include_directories(keyless_commands PUBLIC .)
target_link_libraries(keyless_commands PUBLIC keyless_static Threads::Threads keyless_isal keyless_zstd m)
# macOS keeps iconv outside its C library.
target_link_libraries(keyless_commands PUBLIC $<$<PLATFORM_ID:Darwin>:iconv>)
keyless_warnings(keyless_commands)

add_executable(keyless_cli main.c)
set_target_properties(keyless_cli PROPERTIES OUTPUT_NAME keyless RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(keyless_cli PRIVATE keyless_commands)
keyless_warnings(keyless_cli)

install(TARGETS keyless_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
add_subdirectory(help)
