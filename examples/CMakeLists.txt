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

# This one runs the program while it is built.
if(KEYLESS_CLI AND NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT keywords.inc DEPENDS keyless_cli keywords.tsv BYPRODUCTS keywords.kl VERBATIM
        COMMAND keyless_cli build map ${CMAKE_CURRENT_SOURCE_DIR}/keywords.tsv --value-type text --method ribbon
            --fp-rate 2^-64 --quiet -o keywords.kl
        COMMAND od -An -v -tu1 keywords.kl | sed "s/[0-9][0-9]*/&,/g" > keywords.inc)
    add_executable(example_keywords keywords.c ${CMAKE_CURRENT_BINARY_DIR}/keywords.inc)
    target_include_directories(example_keywords PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(example_keywords PRIVATE keyless_inline)
    keyless_warnings(example_keywords)
    keyless_example_test(keywords "^while: loop\nwhale: not a keyword\nint: type\n$" example_keywords while whale int)
endif()
