add_executable(keyless_cli
    arguments.c
    budget.c
    build.c
    commands.c
    destination.c
    get.c
    import_bbhash.c
    info.c
    main.c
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
set_target_properties(keyless_cli PROPERTIES OUTPUT_NAME keyless RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(keyless_cli PRIVATE .)
target_link_libraries(keyless_cli PRIVATE keyless_static Threads::Threads keyless_zlib keyless_zstd m)
keyless_warnings(keyless_cli)

install(TARGETS keyless_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
add_subdirectory(help)
