# Builds keyless._core. The package can be imported from this folder's build folder.

# A cross build cannot run its target's Python, so it has only the headers.
set(components Development.Module)
if(NOT CMAKE_CROSSCOMPILING)
    list(APPEND components Interpreter)
endif()
find_package(Python 3.15 REQUIRED COMPONENTS ${components})

set(package ${CMAKE_CURRENT_BINARY_DIR}/keyless)

file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(keyless_python MODULE ${sources})
set_target_properties(keyless_python PROPERTIES PREFIX "" OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
# One module for the stable ABI serves every version. Free-threaded Python, whose tag ends in a t, needs its own.
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
    set_target_properties(keyless_python PROPERTIES SUFFIX .${Python_SOABI}.so)
else()
    set_target_properties(keyless_python PROPERTIES SUFFIX .abi3.so)
    # The module needs nothing newer, and later levels make Py_INCREF and Py_TYPE calls, which slows each key down.
    target_compile_definitions(keyless_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
target_link_libraries(keyless_python PRIVATE Python::Module keyless_static Threads::Threads m)
# Keeps the library's functions private, so that they cannot be confused with those of a libkeyless.so in the process.
if(APPLE)
    target_link_options(keyless_python PRIVATE LINKER:-exported_symbols_list,${CMAKE_CURRENT_BINARY_DIR}/exports.txt)
    file(CONFIGURE OUTPUT exports.txt CONTENT "_PyInit__core\n")
else()
    target_link_options(keyless_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
keyless_warnings(keyless_python)

file(MAKE_DIRECTORY ${package}/spark)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    keyless/*.py keyless/*.pyi keyless/py.typed)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC COPY_ON_ERROR)
endforeach()

if(SKBUILD)
    install(TARGETS keyless_python DESTINATION keyless COMPONENT wheel)
    install(TARGETS keyless_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
