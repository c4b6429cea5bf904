# Cross-compiles for macOS on CMAKE_OSX_ARCHITECTURES, x86_64 or arm64. The compiler is Zig's Clang, from the virtual
# environment beside the build's folder, and the dependencies come from `scripts/sysroot sources`. A Mac needs none of this.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20) # This is macOS 11, the oldest that the wheels support.
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
cmake_path(SET KEYLESS_DEBIAN_SOURCES NORMALIZE ${CMAKE_BINARY_DIR}/../sources)

file(GLOB zig ${CMAKE_BINARY_DIR}/../venv/lib/*/site-packages/ziglang/zig)
set(KEYLESS_ZIG ${zig} CACHE FILEPATH "The zig program")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KEYLESS_ZIG)

string(REPLACE arm64 aarch64 zig_processor "${CMAKE_OSX_ARCHITECTURES}")
set(CMAKE_C_COMPILER ${KEYLESS_ZIG} cc -target ${zig_processor}-macos.11.0)
set(CMAKE_C_ARCHIVE_CREATE "${KEYLESS_ZIG} ar --format=darwin qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# CMake insists on this tool, but only installing would run it.
set(CMAKE_INSTALL_NAME_TOOL false)
set(CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/ZigLinker.cmake)
