# A user's project, which `run` builds against an installed copy.
cmake_minimum_required(VERSION 4.4)
project(user C CXX)

find_package(keyless 0.1 REQUIRED)

foreach(library keyless keyless_static)
    add_executable(c_${library} ../../examples/ages.c)
    add_executable(cpp_${library} user.cpp)
    target_link_libraries(c_${library} PRIVATE keyless::${library})
    target_link_libraries(cpp_${library} PRIVATE keyless::${library})
endforeach()
