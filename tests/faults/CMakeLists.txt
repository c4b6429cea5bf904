# Copies of the library and the program whose calls to the C library go through injector.c.

# Has the linker route each function that these sources WRAP.
function(keyless_wrap target)
    foreach(source ${ARGN})
        target_sources(${target} PRIVATE ${source})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
        file(STRINGS ${source} functions REGEX "^WRAP\\(")
        string(REGEX MATCHALL "WRAP\\([^,]+, [A-Za-z0-9_]+" functions "${functions}")
        list(TRANSFORM functions REPLACE ".*, " "LINKER:--wrap=")
        target_link_options(${target} PRIVATE ${functions})
    endforeach()
    keyless_warnings(${target})
endfunction()

# A shared library, so that the tests' own calls are left alone.
add_library(faulty_library SHARED)
target_link_libraries(faulty_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,keyless_static>)
keyless_wrap(faulty_library injector.c)

# It comes before the real library, which test_support brings, and so takes its place.
add_executable(test_faults test_faults.c trial.c)
target_include_directories(test_faults PRIVATE ../c)
target_link_libraries(test_faults PRIVATE faulty_library test_support)
target_compile_definitions(test_faults PRIVATE SAVE_BBHASH="$<TARGET_FILE:save_bbhash>")
add_dependencies(test_faults save_bbhash)
keyless_warnings(test_faults)
add_test(NAME faults_library COMMAND test_faults)
set_tests_properties(faults_library PROPERTIES COST 100 TIMEOUT 1200)

add_executable(faulty_keyless ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(faulty_keyless PRIVATE keyless_commands)
keyless_wrap(faulty_keyless injector.c program.c)
add_test(NAME faults_program COMMAND_EXPAND_LISTS COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR} "$<$<BOOL:${KEYLESS_SANITIZE}>:-m;not big>")
set_tests_properties(faults_program PROPERTIES COST 100 TIMEOUT 1200 ENVIRONMENT
    "FAULTY_KEYLESS=$<TARGET_FILE:faulty_keyless>;SAVE_BBHASH=$<TARGET_FILE:save_bbhash>")
