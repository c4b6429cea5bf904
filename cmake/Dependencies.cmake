# Defines keyless_xxhash and, for the program, keyless_isal and keyless_zstd.

include(CheckCSourceCompiles)
include(FetchContent)

option(KEYLESS_FETCH_ALL "Use the pinned release of every dependency, so that no other library is needed at run time" OFF)
# KEYLESS_DEBIAN_SOURCES may name the folder of `scripts/sysroot sources`. Its sources then replace every download.

# Defines keyless_NAME from the installed HEADER and LIBRARY, or else from the release at URL, whose SOURCES are compiled
# with DEFINITIONS and linked statically. FOLDER is where the release has HEADER; SOURCES are patterns within it. An
# installed release counts only if the preprocessor finds NEW_ENOUGH true after HEADER. An installed HEADER may be in
# SUBFOLDER. If the release is used, keyless_NAME_root is set to where it was unpacked.
function(keyless_dependency name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY;DEBIAN;URL;SHA256;FOLDER;SUBFOLDER;NEW_ENOUGH" "SOURCES;DEFINITIONS")
    string(TOUPPER ${name} NAME)
    set(target keyless_${name})
    option(KEYLESS_FETCH_${NAME} "Use the pinned release of ${name} even where one is installed" OFF)
    set(KEYLESS_${NAME}_ARCHIVE ${arg_URL} CACHE STRING "The address or path of the pinned release of ${name}")
    if(KEYLESS_FETCH_ALL OR KEYLESS_DEBIAN_SOURCES)
        set(KEYLESS_FETCH_${NAME} ON)
    endif()
    if(KEYLESS_DEBIAN_SOURCES)
        set(FETCHCONTENT_SOURCE_DIR_KEYLESS_${NAME} ${KEYLESS_DEBIAN_SOURCES}/${arg_DEBIAN})
    endif()

    find_path(KEYLESS_${NAME}_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_SUBFOLDER} DOC "The folder that holds ${arg_HEADER}")
    if(arg_LIBRARY)
        find_library(KEYLESS_${NAME}_LIBRARY ${arg_LIBRARY} DOC "The installed ${name} library")
    endif()
    set(folder ${KEYLESS_${NAME}_DIR})
    set(library ${KEYLESS_${NAME}_LIBRARY})

    if(folder AND arg_NEW_ENOUGH AND NOT KEYLESS_FETCH_${NAME})
        # The answer is not kept, since the folder or what it holds may change.
        unset(KEYLESS_${NAME}_IS_NEW_ENOUGH CACHE)
        set(CMAKE_REQUIRED_QUIET ON)
        check_c_source_compiles(
            "#include \"${folder}/${arg_HEADER}\"\n#if !(${arg_NEW_ENOUGH})\n#error\n#endif\nint main(void) { return 0; }"
            KEYLESS_${NAME}_IS_NEW_ENOUGH)
        if(NOT KEYLESS_${NAME}_IS_NEW_ENOUGH)
            message(STATUS "The ${name} in ${folder} is too old: keyless needs ${arg_NEW_ENOUGH}")
            set(folder "")
            set(library "")
        endif()
    endif()

    if(KEYLESS_FETCH_${NAME} OR NOT folder OR (arg_LIBRARY AND NOT library))
        message(STATUS "Fetching ${name}; to build offline, install it (${arg_DEBIAN} on Debian)")
        # A subfolder that does not exist keeps the release's own CMake project out of this one.
        FetchContent_Declare(${target} URL ${KEYLESS_${NAME}_ARCHIVE} URL_HASH SHA256=${arg_SHA256} SOURCE_SUBDIR none)
        FetchContent_MakeAvailable(${target})
        set(folder ${${target}_SOURCE_DIR}/${arg_FOLDER})
        set(library "")
        set(${target}_root ${${target}_SOURCE_DIR} PARENT_SCOPE)
        if(SKBUILD)
            # A wheel that holds a dependency's code carries its licence.
            file(GLOB licences ${${target}_SOURCE_DIR}/LICENSE*)
            install(FILES ${licences} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${name} COMPONENT wheel)
        endif()
        if(arg_SOURCES)
            list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
            file(GLOB sources ${arg_SOURCES})
            set(library ${target}_release)
            add_library(${library} STATIC ${sources})
            target_compile_definitions(${library} PRIVATE ${arg_DEFINITIONS})
        endif()
    endif()

    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE ${folder})
    target_link_libraries(${target} INTERFACE ${library})
endfunction()

# Before release 0.8, XXH3 gave other hashes, under which the members of a table are absent.
keyless_dependency(xxhash HEADER xxhash.h DEBIAN libxxhash-dev NEW_ENOUGH "XXH_VERSION_NUMBER >= 800"
    URL https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
    SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
# Empty, so that a source file may define it too.
target_compile_definitions(keyless_xxhash INTERFACE XXH_INLINE_ALL=)

# Only the parts that the program calls are compiled.
if(KEYLESS_CLI)
    keyless_dependency(isal HEADER igzip_lib.h SUBFOLDER isa-l LIBRARY isal DEBIAN libisal-dev
        URL https://github.com/intel/isa-l/archive/refs/tags/v2.31.1.tar.gz
        SHA256 e1d5573a4019738243b568ab1e1422e6ab7557c5cae33cc8686944d327ad6bb4
        FOLDER include)
    if(keyless_isal_root)
        include(${CMAKE_CURRENT_LIST_DIR}/Isal.cmake)
    endif()
    keyless_dependency(zstd HEADER zstd.h LIBRARY zstd DEBIAN libzstd-dev
        URL https://github.com/facebook/zstd/releases/download/v1.5.7/zstd-1.5.7.tar.gz
        SHA256 eb33e51f49a15e023950cd7825ca74a4a2b43db8354825ac24fc1b7ee09e6fa3
        FOLDER lib SOURCES common/*.c compress/*.c decompress/*.c DEFINITIONS ZSTD_DISABLE_ASM)
endif()
