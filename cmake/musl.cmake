# Compiles for musl on a Debian host, whose musl-dev can also run the result. The host's libraries are for glibc, so
# the dependencies are compiled from what `scripts/sysroot sources` unpacks beside the build's folder.

# musl-gcc would run Debian's GCC, so its settings go to the GCC on the PATH instead.
set(CMAKE_C_COMPILER gcc)
set(CMAKE_C_FLAGS_INIT -specs=/usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-musl/musl-gcc.specs)
cmake_path(SET KEYLESS_DEBIAN_SOURCES NORMALIZE ${CMAKE_BINARY_DIR}/../sources)
