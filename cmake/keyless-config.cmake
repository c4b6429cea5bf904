# Defines keyless::keyless (shared) and keyless::keyless_static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/keyless-targets.cmake)
