# Cross-compiles for 64-bit ARM, with the libraries that scripts/sysroot unpacks beside the build's folder.
# C++ stays with the host's compiler: it only builds a tool that writes the tests' inputs.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER c++)

cmake_path(SET sysroot NORMALIZE ${CMAKE_BINARY_DIR}/../sysroot)
set(CMAKE_FIND_ROOT_PATH ${sysroot})
set(CMAKE_PREFIX_PATH ${sysroot}/usr)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
