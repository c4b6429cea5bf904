/* keyless set. Under a lock, it changes a private image of the table, and then replaces the file with that. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "input/convert.h"
#include "input/reader.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "table.h"

/* On failure, why->library has the status. */
static bool set_value(keyless_table *table, const records *changes, size_t index, problem *why) {
    uint64_t value = changes->value_numbers[index];
    keyless_status status =
        keyless_describe(table)->key_type == KEYLESS_KEY_INT
            ? keyless_set_u64(table, changes->key_numbers[index], value, &why->library)
            : keyless_set_bytes(table, changes->keys[index].data, changes->keys[index].size, value, &why->library);
    return status == KEYLESS_OK;
}

/* Words the failure of set_value. `where` names the record's place, or the table. */
static bool refuse_change(const keyless_table *table, const char *where, const records *changes, size_t index,
                          problem *why) {
    const bool is_string = keyless_describe(table)->key_type != KEYLESS_KEY_INT;
    if (is_string && keyless_check_keys(table, &changes->keys[index], 1, &why->library) == 0)
        return fail(why, "%s: %s; nothing was changed", where, why->library.message);
    char digits[NUMBER_ROOM];
    keyless_quoted key = keyless_quote(key_as_text(changes, index, digits));
    if (why->library.status == KEYLESS_ERROR_ABSENT)
        return fail(why, "%s: key %s is absent, so nothing was changed; to add keys, build the table again", where,
                    key.text);
    return fail(why, "%s: key %s cannot be set, so nothing was changed: %s", where, key.text, why->library.message);
}

typedef struct editor {
    keyless_table *table;
    uint64_t skipped;
} editor;

static bool apply_records(void *context, task *work, problem *why) {
    editor *state = context;
    const records *changes = &work->chunk.records;
    if (!await_turn(work)) return false;
    state->skipped += work->chunk.skipped;
    const input_options *options = &work->chunk.set->options;
    const bool may_be_malformed = options->skip_invalid && options->key_type != KEYLESS_KEY_INT;
    for (size_t i = 0; i < changes->count; i++) {
        if (may_be_malformed && keyless_check_keys(state->table, &changes->keys[i], 1, NULL) == 0)
            state->skipped++;
        else if (!set_value(state->table, changes, i, why))
            return refuse_change(state->table, name_place(work->chunk.set, changes->places[i]).text, changes, i, why);
    }
    return true;
}

static bool apply_inputs(keyless_table *table, const input_options *reading, word_list paths, problem *why) {
    input_set set;
    editor state = {.table = table};
    consumer target = {.consume = apply_records, .context = &state, .is_ordered = true};
    bool applied = input_set_init(&set, reading, paths.words, paths.count, why) && read_records(&set, &target, why);
    input_set_free(&set);
    if (applied && state.skipped && !reading->quiet)
        complain("note: skipped %" PRIu64 " record%s without a valid key", state.skipped, plural(state.skipped));
    return applied;
}

static bool apply_operands(keyless_table *table, char *const *operands, problem *why) {
    const keyless_info *info = keyless_describe(table);
    keyless_bytes key = bytes_of(operands[1]);
    uint64_t key_number = 0, value = 0;
    records change = {.count = 1, .keys = &key, .key_numbers = &key_number, .value_numbers = &value};
    if (!convert_key(key, info->key_type, &key_number, why)) return false;
    if (!convert_value(bytes_of(operands[2]), info->value_type, &value, why)) return false;
    return set_value(table, &change, 0, why) || refuse_change(table, operands[0], &change, 0, why);
}

static bool apply_changes(keyless_table *table, const arguments *given, problem *why) {
    if (!keyless_describe(table)->is_mutable)
        return fail(why, "%s: is not a mutable map; build it with `keyless build map --mutable`",
                    given->operands.words[0]);
    input_options reading = given->input;
    reading.for_map = reading.for_changes = true;
    if (!adopt_table_types(&reading, table, why)) return false;
    return given->input_paths.count ? apply_inputs(table, &reading, given->input_paths, why)
                                    : apply_operands(table, given->operands.words, why);
}

static bool check_operands(const arguments *given, problem *why) {
    if (given->operands.count != (given->input_paths.count ? 1 : 3))
        return fail(why, "set takes TABLE KEY VALUE, or else TABLE --input FILE ('-' is standard input)");
    return given->input_paths.count || !has_input_options(given) ||
           fail(why, "a key and a value given as arguments are taken as they are; drop the options of --input");
}

static int run_set(const arguments *given, problem *why) {
    if (!check_operands(given, why)) return EXIT_ERROR;
    const char *path = given->operands.words[0];
    keyless_table *table = NULL;
    bool saved = keyless_open(path, KEYLESS_LOCK, &table, &why->library) == KEYLESS_OK || fail_in_library(why);
    saved = saved && apply_changes(table, given, why);
    saved = saved && (keyless_save(table, path, &why->library) == KEYLESS_OK || fail_in_library(why));
    keyless_free(table);
    if (saved) return EXIT_SUCCESS;
    return why->library.status == KEYLESS_ERROR_ABSENT && !given->input_paths.count ? EXIT_NEGATIVE : EXIT_ERROR;
}

const command COMMAND_SET = {
    .name = "set",
    .bit = FOR_SET,
    .usage = "TABLE [KEY VALUE]",
    .summary = "Change values in a map built with --mutable: all of them, or none.",
    .details = "Keys cannot be added. Each run rewrites the file, so give many changes to one run\n"
               "with --input. Runs on one table take turns, and readers are not disturbed.\n\n"
               "  keyless set stock.kl apples 12\n"
               "  keyless set stock.kl --input counted.tsv --key item --value count\n",
    .fewest_operands = 1,
    .run = run_set,
};
