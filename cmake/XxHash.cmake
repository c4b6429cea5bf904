# Defines keyless_xxhash: xxHash as a header-only library, from the system or else from a pinned release.

option(KEYLESS_FETCH_XXHASH "Use the pinned release of xxHash even where one is installed" OFF)
set(KEYLESS_XXHASH_ARCHIVE https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
    CACHE STRING "The address or path of the pinned release of xxHash")

find_path(KEYLESS_XXHASH_DIR xxhash.h DOC "The folder that holds xxhash.h")
set(xxhash_dir ${KEYLESS_XXHASH_DIR})
if(KEYLESS_FETCH_XXHASH OR NOT xxhash_dir)
    message(STATUS "Fetching xxHash; to build offline, install it (libxxhash-dev on Debian)")
    include(FetchContent)
    FetchContent_Declare(xxhash
        URL ${KEYLESS_XXHASH_ARCHIVE}
        URL_HASH SHA256=aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
    FetchContent_MakeAvailable(xxhash)
    set(xxhash_dir ${xxhash_SOURCE_DIR})
endif()

add_library(keyless_xxhash INTERFACE)
target_include_directories(keyless_xxhash SYSTEM INTERFACE ${xxhash_dir})
# Empty, so that a source file may define it too.
target_compile_definitions(keyless_xxhash INTERFACE XXH_INLINE_ALL=)
