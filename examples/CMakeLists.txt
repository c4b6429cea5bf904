# Each example is also a test, which passes when the output matches.

function(keyless_example_test name expected)
    add_test(NAME example_${name} COMMAND ${ARGN})
    # A match overrides the exit status, so a sanitizer's report has to be caught by its text.
    set_tests_properties(example_${name} PROPERTIES
        PASS_REGULAR_EXPRESSION "${expected}" FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
endfunction()

function(keyless_example name expected)
    add_executable(example_${name} ${name}.c)
    target_link_libraries(example_${name} PRIVATE keyless::keyless)
    keyless_warnings(example_${name})
    keyless_example_test(${name} "${expected}" example_${name})
endfunction()

keyless_example(ages "^ada is 36\nbob is absent\n$")
keyless_example(stream "^1000000 keys in 2[0-9]+ bytes\n.*200 has the number [0-9]+\n$")

if(KEYLESS_CLI)
    keyless_example_test(demo "\n36\n85\n.*\nunknown\n.*john\t[0-4]\n$"
        ${CMAKE_CURRENT_SOURCE_DIR}/demo $<TARGET_FILE:keyless_cli>)
endif()
