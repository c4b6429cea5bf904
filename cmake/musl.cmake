# Compiles for musl on a Debian host, whose musl-tools can also run the result. The host's libraries are for glibc, so
# the dependencies are compiled from what `scripts/sysroot sources` unpacks beside the build's folder.

set(CMAKE_C_COMPILER musl-gcc)
cmake_path(SET KEYLESS_DEBIAN_SOURCES NORMALIZE ${CMAKE_BINARY_DIR}/../sources)
