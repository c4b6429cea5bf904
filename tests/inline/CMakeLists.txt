# Builds of query.c on the inline reader, and the pytest that runs them. ./platforms does the same for other systems.

enable_language(CXX)
find_package(Python 3.15 REQUIRED COMPONENTS Interpreter)

# Further arguments are compiler options. Debugging information would double the time to compile.
function(keyless_inline_user target)
    target_link_libraries(${target} PRIVATE keyless_inline)
    target_compile_options(${target} PRIVATE -g0 -Wall -Wextra -pedantic ${ARGN})
    # The test fuzz_table_inline has the fast code under sanitizers. It is slow to compile, so these take the small code.
    target_compile_options(${target} PRIVATE $<$<BOOL:${KEYLESS_SANITIZE}>:-Os>)
endfunction()

add_executable(query_c query.c)
keyless_inline_user(query_c -O2)
set_target_properties(query_c PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)

file(CONFIGURE OUTPUT query.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/query.c\"\n")
add_executable(query_cxx ${CMAKE_CURRENT_BINARY_DIR}/query.cpp)
keyless_inline_user(query_cxx -Os)
set_target_properties(query_cxx PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)

add_executable(query_ribbon query.c)
keyless_inline_user(query_ribbon -O1 "-DKEYLESS_METHODS=(1 << KEYLESS_METHOD_RIBBON)")

add_executable(query_mixed query.c view_elsewhere.c)
keyless_inline_user(query_mixed -O0 -DVIEW_ELSEWHERE)
set_source_files_properties(view_elsewhere.c PROPERTIES COMPILE_OPTIONS -O1)

add_library(inline_bare OBJECT bare.c)
keyless_inline_user(inline_bare -Os -fno-sanitize=all -fno-profile-arcs -fno-lto)

add_test(NAME inline COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set(builds "QUERY_C='$<TARGET_FILE:query_c>'" "QUERY_SMALL='$<TARGET_FILE:query_cxx>'"
    "QUERY_RIBBON='$<TARGET_FILE:query_ribbon>'" "QUERY_MIXED='$<TARGET_FILE:query_mixed>'"
    "BARE_OBJECT=$<TARGET_OBJECTS:inline_bare>")
set_tests_properties(inline PROPERTIES TIMEOUT 600 ENVIRONMENT "${builds}")
