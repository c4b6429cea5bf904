# Refuses the platforms that the library cannot work on.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "keyless needs Linux, not ${CMAKE_SYSTEM_NAME}: it relies on Linux's unnamed files, "
                        "huge pages and control groups.")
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
