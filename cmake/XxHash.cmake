# Defines keyless_xxhash: xxHash as a header-only library.

find_path(KEYLESS_XXHASH_DIR xxhash.h DOC "The folder that holds xxhash.h" REQUIRED)

add_library(keyless_xxhash INTERFACE)
target_include_directories(keyless_xxhash SYSTEM INTERFACE ${KEYLESS_XXHASH_DIR})
target_compile_definitions(keyless_xxhash INTERFACE XXH_INLINE_ALL=)
