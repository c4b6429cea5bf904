# All of the program but main, for keyless-mpi to share.
add_library(keyless_commands STATIC
    arguments.c
    budget.c
    build.c
    commands.c
    destination.c
    get.c
    import_bbhash.c
    info.c
    progress.c
    select.c
    set.c
    table.c
    verify.c
    help/bash.c
    help/help.c
    help/manual.c
    help/zsh.c
    input/chunker.c
    input/columns.c
    input/convert.c
    input/csv.c
    input/decoder.c
    input/fasta.c
    input/doubts.c
    input/heading.c
    input/input.c
    input/lines.c
    input/quotes.c
    input/reader.c
    input/rows.c
    input/sample.c
    input/sequences.c
    input/sniff.c
    input/source.c
    input/stream.c
    input/tsv.c
    input/u64le.c
    input/unpacker.c
    support/buffer.c
    support/bytes.c
    support/holdback.c
    support/interrupt.c
    support/lock.c
    support/numbers.c
    support/output.c
    support/problem.c
    support/scan.c)
target_include_directories(keyless_commands PUBLIC .)
target_link_libraries(keyless_commands PUBLIC keyless_static Threads::Threads keyless_zlib keyless_zstd m)
keyless_warnings(keyless_commands)

add_executable(keyless_cli main.c)
set_target_properties(keyless_cli PROPERTIES OUTPUT_NAME keyless RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(keyless_cli PRIVATE keyless_commands)
keyless_warnings(keyless_cli)

install(TARGETS keyless_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
add_subdirectory(help)
