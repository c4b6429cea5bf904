/* keyless set. Under a lock, it changes a private image of the table, and then replaces the file with that. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "input/convert.h"
#include "input/reader.h"
#include "malformed.h"

/* Each key goes to the library as an integer or as one string. A compound key's string is its fields, with tabs between
 * them. */
typedef struct editor {
    keyless_table *table;
    uint64_t skipped;
    buffer key;
} editor;

/* Whether no field holds a tab or the byte 255, which a build escapes when it joins the fields. */
static bool is_plain_join(keyless_bytes key, size_t fields) {
    return count_byte(key.data, key.size, '\t') < fields && !memchr(key.data, UINT8_MAX, key.size);
}

/* On failure, why->library has the status. */
static bool set_value(editor *state, const records *changes, size_t index, problem *why) {
    const uint64_t value = changes->value_numbers[index];
    if (keyless_describe(state->table)->key_type == KEYLESS_KEY_INT)
        return keyless_set_u64(state->table, changes->key_numbers[index], value, &why->library) == KEYLESS_OK;
    const keyless_bytes key = key_as_text(changes, index, &state->key);
    if (changes->key_count > 1 && !is_plain_join(key, changes->key_count)) {
        why->library =
            (keyless_error){.status = KEYLESS_ERROR_ARGUMENT,
                            .message = "one of its columns holds a tab or the byte 255; use `keyless update`"};
        return false;
    }
    return keyless_set_bytes(state->table, key.data, key.size, value, &why->library) == KEYLESS_OK;
}

/* Words the failure of set_value. `where` names the record's place, or the table. */
static bool refuse_change(editor *state, const char *where, const records *changes, size_t index, problem *why) {
    if (!check_key(state->table, changes, index, &why->library))
        return fail(why, "%s: %s; nothing was changed", where, why->library.message);
    keyless_quoted key = keyless_quote(key_as_text(changes, index, &state->key));
    if (why->library.status == KEYLESS_ERROR_ABSENT)
        return fail(why, "%s: key %s is absent, so nothing was changed; add keys with `keyless update`", where,
                    key.text);
    return fail(why, "%s: key %s cannot be set, so nothing was changed: %s", where, key.text, why->library.message);
}

static bool apply_records(void *context, task *work, problem *why) {
    editor *state = context;
    const records *changes = &work->chunk.records;
    if (!await_turn(work)) return false;
    state->skipped += work->chunk.skipped;
    const bool skips_invalid = work->chunk.set->options.skip_invalid;
    for (size_t i = 0; i < changes->count; i++) {
        if (skips_invalid && !check_key(state->table, changes, i, NULL))
            state->skipped++;
        else if (!set_value(state, changes, i, why))
            return refuse_change(state, name_place(work->chunk.set, changes->places[i]).text, changes, i, why);
    }
    return true;
}

static bool apply_inputs(editor *state, input_set *set, problem *why) {
    if (!read_records(set, &(consumer){.consume = apply_records, .context = state, .is_ordered = true}, why))
        return false;
    if (state->skipped && !set->options.quiet)
        complain("note: skipped %" PRIu64 " record%s without a valid key", state->skipped, plural(state->skipped));
    return true;
}

static bool apply_operands(editor *state, const input_options *reading, char *const *operands, problem *why) {
    lone_record change;
    if (!convert_key(reading, bytes_of(operands[1]), &change, why)) return false;
    if (!convert_value(reading, bytes_of(operands[2]), &change, why)) return false;
    return set_value(state, &change.record, 0, why) || refuse_change(state, operands[0], &change.record, 0, why);
}

static bool check_can_set(const input_options *reading, const char *path, problem *why) {
    if (!reading->key_type)
        return fail(why, "%s: has keys of type %s, which set does not take; use `keyless update`", path,
                    name_key_type(reading->table).text);
    return has_value_numbers(reading) ||
           fail(why, "%s: has values of type %s, which set does not take; use `keyless update`", path,
                name_value_type(reading->table).text);
}

static bool apply_changes(keyless_table *table, const arguments *given, problem *why) {
    const char *path = given->operands.words[0];
    if (!keyless_describe(table)->is_mutable)
        return fail(why,
                    "%s: is not a mutable map; use `keyless update`, or build it with `keyless build map --mutable`",
                    path);
    input_options reading = given->input;
    reading.for_map = reading.for_changes = true;
    if (!adopt_table_types(&reading, table, why)) return false;
    const word_list paths = given->input_paths;
    input_set set;
    editor state = {.table = table};
    bool is_applied =
        input_set_init(&set, &reading, paths.words, paths.count, why) && check_can_set(&set.options, path, why);
    if (is_applied)
        is_applied = paths.count ? apply_inputs(&state, &set, why)
                                 : apply_operands(&state, &set.options, given->operands.words, why);
    input_set_free(&set);
    buffer_free(&state.key);
    return is_applied;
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
    .details = "Each run rewrites the file, so give many changes to one run with --input. Runs on\n"
               "one table take turns, and readers are not disturbed. To add keys, use update.\n\n"
               "  keyless set stock.kl apples 12\n"
               "  keyless set stock.kl --input counted.tsv --key item --value count\n",
    .fewest_operands = 1,
    .run = run_set,
};
