# Refuses the platforms that the library cannot work on, and picks the implementation of src/os/system.h.

if(NOT UNIX)
    message(FATAL_ERROR "keyless needs a POSIX system, such as Linux or macOS, not ${CMAKE_SYSTEM_NAME}: it relies on "
                        "POSIX files, mappings and threads.")
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "keyless needs a 64-bit target: it maps whole tables and uses 128-bit products.")
endif()
if(NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN")
    message(FATAL_ERROR "keyless needs a little-endian target: its files are little-endian and are queried in place.")
endif()
if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    message(FATAL_ERROR "keyless needs GCC or Clang, not ${CMAKE_C_COMPILER_ID}: it uses their built-in functions.")
endif()

# Apple numbers its Clang differently, so that one has no entry.
set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_C_COMPILER_ID}}" AND NOT KEYLESS_OLDER_COMPILER)
    message(FATAL_ERROR "keyless needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, or later, and ${CMAKE_C_COMPILER} is "
                        "version ${CMAKE_C_COMPILER_VERSION}: name a newer one in CC, and use a new build folder. "
                        "-DKEYLESS_OLDER_COMPILER=ON tries this one, which must know C23.")
endif()

# The kernels are chosen for one processor, so a build for macOS follows its architecture and cannot have two.
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
    list(LENGTH CMAKE_OSX_ARCHITECTURES architecture_count)
    if(architecture_count GREATER 1)
        message(FATAL_ERROR "keyless needs one architecture at a time, not ${CMAKE_OSX_ARCHITECTURES}: build each, and "
                            "join them with lipo.")
    endif()
    set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
endif()

# HEADER_FILE_ONLY keeps a source file from being compiled.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT KEYLESS_POSIX)
    set_source_files_properties(src/os/system_posix.c PROPERTIES HEADER_FILE_ONLY ON)
else()
    set_source_files_properties(src/os/system_linux.c PROPERTIES HEADER_FILE_ONLY ON)
    # The program's own extras, in cli/support/platform.c, follow this macro.
    add_compile_definitions(KEYLESS_POSIX)
endif()
