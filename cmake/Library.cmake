# Defines keyless_shared and keyless_static, from one set of objects, and keyless_inline.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*_kernel.c)
list(FILTER sources EXCLUDE REGEX "_kernel\\.c$")

set(objects "")
macro(keyless_add_objects target)
    add_library(${target} OBJECT ${ARGN})
    target_include_directories(${target} PRIVATE include src)
    target_link_libraries(${target} PRIVATE keyless_xxhash Threads::Threads)
    keyless_warnings(${target})
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
endmacro()

# Kernels are compiled once per instruction set, and the library picks among them at run time.
macro(keyless_add_kernels isa)
    keyless_add_objects(keyless_${isa} ${kernels})
    target_compile_definitions(keyless_${isa} PRIVATE KL_ISA=${isa})
    target_compile_options(keyless_${isa} PRIVATE ${ARGN})
endmacro()

keyless_add_objects(keyless_objects ${sources})
# Without AVX, GCC remarks on how wide vectors are passed, though the functions that take them are always inlined.
keyless_add_kernels(portable -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mlzcnt)
    keyless_add_kernels(avx2 ${avx2})
    keyless_add_kernels(avx512 ${avx2} -mavx512vl -mavx512bw -mavx512dq -mavx512vpopcntdq -mavx512bitalg)
    # GCC compiles XXH3's 128-bit products into faster code without BMI2's multiplication.
    set_source_files_properties(src/table/hashing_kernel.c PROPERTIES COMPILE_OPTIONS -mno-bmi2)
endif()

add_library(keyless_shared SHARED ${objects})
add_library(keyless_static STATIC ${objects})
foreach(target keyless_shared keyless_static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME keyless LINKER_LANGUAGE C)
    target_include_directories(${target} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE Threads::Threads m)
endforeach()
set_target_properties(keyless_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# A parent project uses the same names as a user of find_package.
set_target_properties(keyless_shared PROPERTIES EXPORT_NAME keyless)
add_library(keyless::keyless ALIAS keyless_shared)
add_library(keyless::keyless_static ALIAS keyless_static)

file(GLOB reader CONFIGURE_DEPENDS src/read/*.h)
set(inline_header ${PROJECT_BINARY_DIR}/include/keyless_inline.h)
add_custom_command(OUTPUT ${inline_header} DEPENDS ${reader} include/keyless.h cmake/Inline.cmake
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${inline_header} -P ${PROJECT_SOURCE_DIR}/cmake/Inline.cmake VERBATIM)
add_custom_target(keyless_inline_header ALL DEPENDS ${inline_header})
add_library(keyless_inline INTERFACE)
add_dependencies(keyless_inline keyless_inline_header)
target_include_directories(keyless_inline INTERFACE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(keyless_inline INTERFACE keyless_xxhash)
add_library(keyless::keyless_inline ALIAS keyless_inline)
install(FILES ${inline_header} TYPE INCLUDE)
