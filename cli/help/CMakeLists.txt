# The program prints its own man page and completion scripts, so a cross build has them only with an emulator.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No man page or completion scripts are built; on the target, `keyless --generate` prints them")
    return()
endif()

function(keyless_generate name file destination)
    add_custom_command(OUTPUT ${file} DEPENDS keyless_cli VERBATIM COMMAND keyless_cli --generate ${name} > ${file})
    add_custom_target(keyless_${name} ALL DEPENDS ${file})
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${file}" DESTINATION "${destination}")
endfunction()

keyless_generate(man keyless.1 "${CMAKE_INSTALL_MANDIR}/man1")
keyless_generate(bash keyless.bash "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
keyless_generate(zsh _keyless "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
