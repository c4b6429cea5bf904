# Makes keyless_inline.h from include/keyless.h and src/read/. It needs no compiler:
#
#     cmake -DOUTPUT=keyless_inline.h -P cmake/Inline.cmake

cmake_minimum_required(VERSION 4.4)
set(root ${CMAKE_CURRENT_LIST_DIR}/..)

# Gives the text of a header of src/, with each header that it includes in place of the first line that names it.
function(expand name result)
    get_property(seen GLOBAL PROPERTY seen_${name})
    set_property(GLOBAL PROPERTY seen_${name} TRUE)
    set(text "")
    if(NOT seen AND NOT name STREQUAL keyless.h)
        file(READ ${root}/src/${name} text)
    endif()
    while(text MATCHES "#include \"([^\"]+)\"\n")
        set(line "${CMAKE_MATCH_0}")
        expand(${CMAKE_MATCH_1} included)
        string(REPLACE "${line}" "${included}" text "${text}")
    endwhile()
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

file(READ ${root}/include/keyless.h interface)
string(REGEX REPLACE "#ifndef KEYLESS_INLINE\n([^#]|#define|#include)*#endif\n\n" "" interface "${interface}")
string(FIND "${interface}" "#ifndef KEYLESS_H" start)
string(SUBSTRING "${interface}" ${start} -1 interface)
file(READ ${root}/LICENSE licence)
expand(read/inline.h reader)

file(WRITE ${OUTPUT} "/* keyless_inline.h reads keyless tables, with no library to link. Include it in place of keyless.h; it needs xxhash.h.
 * It is generated from keyless's sources, so do not edit it. The interface comes first, and then the code.
 *
 * It uses the instructions that the compiler may use, so compile for your CPU, as with -march=native. With -Os or -O0 it is
 * smallest, and answers batches key by key.
 *
 * To leave out the code of other methods, first define KEYLESS_METHODS, as in (1 << KEYLESS_METHOD_RIBBON).

${licence} */
#ifndef KEYLESS_INLINE
#define KEYLESS_INLINE

#ifdef KEYLESS_H
#error \"include keyless_inline.h in place of keyless.h, not after it\"
#endif

/* The code uses extensions of GCC and Clang, which should not trip the warnings that a program asks for. */
#pragma GCC system_header

${interface}
${reader}
#endif
")
