# Installs the library. The installed tree can be moved: its files name each other by relative paths.

include(CMakePackageConfigHelpers)

install(FILES include/keyless.h include/keyless_build.h TYPE INCLUDE)
install(TARGETS keyless_shared keyless_static EXPORT keyless-targets)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keyless)
install(EXPORT keyless-targets NAMESPACE keyless:: DESTINATION ${package_dir})
write_basic_package_version_file(keyless-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/keyless-config.cmake ${PROJECT_BINARY_DIR}/keyless-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/keyless.pc.in keyless.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/keyless.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
