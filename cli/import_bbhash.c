/* keyless import-bbhash */
#include <stdlib.h>

#include "commands.h"
#include "destination.h"
#include "input/setup.h"
#include "input/source.h"
#include "progress.h"
#include "support/interrupt.h"

static bool read_whole(stream *file, const input_set *keys, buffer *content, problem *why) {
    if (input_set_find(keys, &file->status))
        return fail(why, "%s: is given both as the BBHash file and as its keys", file->name);
    return stream_read_all(file, content, why);
}

static bool convert(const char *path, input_set *keys, keyless_table **table, problem *why) {
    stream file;
    buffer content = {0};
    const bool is_read = stream_init(&file, path, why) && read_whole(&file, keys, &content, why);
    const bool converted = is_read && import_with_inputs(keys, file.name, bytes_in(&content), table, why);
    buffer_free(&content);
    stream_free(&file);
    return converted;
}

static int run_import(const arguments *given, problem *why) {
    double start = seconds_now();
    input_options reading = given->input;
    reading.key_type = KEYLESS_KEY_INT;
    reading.types_are_fixed = true;
    if (!check_output(given, why) || !catch_interrupts(why)) return EXIT_ERROR;

    input_set keys;
    keyless_table *table = NULL;
    bool saved = input_set_init(&keys, &reading, given->operands.words + 1, given->operands.count - 1, why) &&
                 check_output_is_no_input(given->output, &keys, why) &&
                 check_output_is_not(given->output, given->operands.words[0], why) &&
                 convert(given->operands.words[0], &keys, &table, why);
    interrupt_waits(); /* saving may wait for the lock */
    saved = saved && !was_interrupted() &&
            (keyless_save(table, given->output, &why->library) == KEYLESS_OK || fail_in_library(why));
    input_set_free(&keys);
    keyless_free(table);
    if (saved && !given->quiet)
        print_summary(&(keyless_output){.path = given->output}, &(build_summary){.seconds = seconds_now() - start});
    return saved ? EXIT_SUCCESS : EXIT_ERROR;
}

const command COMMAND_IMPORT_BBHASH = {
    .name = "import-bbhash",
    .bit = FOR_IMPORT,
    .usage = "FILE KEYS... -o TABLE",
    .summary = "Convert a file that BooPHF.h saved to an mphf with the same numbers.",
    .details = "FILE must be for 64-bit keys and the default hasher. It has no checksum and does\n"
               "not name its hasher, so KEYS must hold the keys that it was built from, once\n"
               "each and in any order.\n\n"
               "  keyless import-bbhash kmers.bbhash kmers.u64le -o kmers.kl\n",
    .fewest_operands = 2,
    .run = run_import,
};
