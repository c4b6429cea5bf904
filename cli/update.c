/* keyless update. Under a lock, it writes the table again with its changes; or it writes only those, as a patch. */
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "destination.h"
#include "input/changes.h"
#include "input/sample.h"
#include "input/setup.h"
#include "input/types.h"
#include "progress.h"
#include "support/interrupt.h"
#include "table.h"

typedef struct updater {
    const arguments *given;
    const char *path;
    keyless_table *table;
    keyless_options options;
    progress_bar bar;
    double start;
    input_set added, removed;
    change_feed changes;
} updater;

static bool check_arguments(const arguments *given, problem *why) {
    const bool has_inputs = given->operands.count > 1 || given->excluded_paths.count;
    const bool has_options = has_input_options(given) || given->input.row_numbers || given->input.has_duplicate_rule;
    if (given->patch_to_apply && (has_inputs || has_options || given->patch_to_write))
        return fail(why, "--apply takes one patch, which holds the whole update; give it alone, once for each patch");
    if (!given->patch_to_apply && !has_inputs)
        return fail(why, "there is nothing to update; give files of records ('-' is standard input), --remove FILE or "
                         "--apply PATCH");
    return !given->removed_key_columns || given->excluded_paths.count ||
           fail(why, "--remove-key is for the files of --remove; for the records, use --key");
}

/* A patch leaves the table alone, so it needs neither the lock nor the right to write. */
static bool open_to_update(updater *state, problem *why) {
    const unsigned flags = state->given->patch_to_write ? 0 : KEYLESS_LOCK;
    if (keyless_open(state->path, flags, &state->table, &why->library) != KEYLESS_OK) return fail_in_library(why);
    return keyless_describe(state->table)->kind != KEYLESS_MPHF ||
           fail(why,
                "%s: an mphf cannot be updated, since its numbers have no gaps; for numbers that can, use `keyless "
                "build map --row-numbers`",
                state->path);
}

static bool reads_standard_input(const input_set *set) {
    for (size_t i = 0; i < set->count; i++)
        if (set->inputs[i].stream.is_standard_input) return true;
    return false;
}

/* A table does not know the greatest number that it has given, and rows from 0 would repeat its numbers. */
static bool check_first_row(const updater *state, problem *why) {
    return !numbers_rows(&state->added.options) || state->given->has_first_row ||
           fail(why, "the new records' numbers must go on from the table's; give --first-row N, where N is the number "
                     "of records in its build and in all updates so far");
}

static bool gather_changes(updater *state, problem *why) {
    const arguments *given = state->given;
    const keyless_info *info = keyless_describe(state->table);
    input_options reading = given->input;
    reading.for_updates = true;
    reading.for_map = info->kind == KEYLESS_MAP;
    reading.needs_numbers = info->is_mutable;
    if (!adopt_table_types(&reading, state->table, why)) return false;
    const input_options removing = options_for_removals(reading, given->removed_key_columns);
    const word_list added = operands_after_first(given), removed = given->excluded_paths;
    if (!input_set_init(&state->added, &reading, added.words, added.count, why)) return false;
    if (!input_set_init(&state->removed, &removing, removed.words, removed.count, why)) return false;
    if (reads_standard_input(&state->added) && reads_standard_input(&state->removed))
        return fail(why, "standard input can be read only once; give '-' once");
    return check_first_row(state, why) && use_first_row(&state->added, given, why);
}

static bool start_changes(updater *state, problem *why) {
    return change_feed_start(&state->changes, &state->added, &state->removed, &state->options, why);
}

static build_summary summarize(const updater *state) {
    return (build_summary){.is_update = true,
                           .skipped = state->added.report.skipped,
                           .skipped_noun =
                               state->added.has_sequences || state->removed.has_sequences ? "window" : "record",
                           .short_sequences = state->added.short_sequences + state->removed.short_sequences,
                           .seconds = seconds_now() - state->start};
}

static void report_update(const updater *state, size_t patch_size) {
    const arguments *given = state->given;
    if (given->quiet) return;
    const build_summary summary = summarize(state);
    if (given->patch_to_write)
        print_patch_summary(given->patch_to_write, state->path, patch_size, &summary);
    else
        print_summary(&(keyless_output){.path = state->path}, &summary);
    report_warnings(&state->added);
    report_warnings(&state->removed);
}

static bool update_table(updater *state, problem *why) {
    if (!gather_changes(state, why) || !start_changes(state, why)) return false;
    keyless_error error;
    keyless_output output = {.path = state->path};
    const keyless_status status =
        keyless_update(state->table, &state->options, &state->changes.source, &output, &error);
    progress_erase(&state->bar);
    if (status == KEYLESS_OK) report_update(state, 0);
    return change_feed_check(&state->changes, status, &error);
}

static bool open_patch_output(const updater *state, output_stream *out, problem *why) {
    const char *path = state->given->patch_to_write;
    if (!check_patch_output(path, state->path, &state->added, why)) return false;
    if (!check_patch_output(path, state->path, &state->removed, why)) return false;
    if (!output_open(out, path, why)) return false;
    if (isatty(out->descriptor)) return fail(why, "a patch is not text; name a file with --write-patch, or use a pipe");
    return out->method == COMPRESSION_NONE ||
           fail(why, "%s: a patch is mostly hashes, which do not compress; drop the extension", path);
}

static bool write_patch(updater *state, problem *why) {
    output_stream out = {0};
    keyless_bytes patch = {0};
    bool is_written = gather_changes(state, why) && open_patch_output(state, &out, why) && start_changes(state, why);
    if (is_written) {
        keyless_error error;
        const keyless_status status =
            keyless_make_patch(state->table, &state->options, &state->changes.source, &patch, &error);
        progress_erase(&state->bar);
        is_written = change_feed_check(&state->changes, status, &error);
    }
    if (is_written) is_written = output_write(&out, patch, why) && output_commit(&out, why);
    if (is_written) report_update(state, patch.size);
    output_close(&out);
    keyless_free_patch(patch);
    return is_written;
}

static bool apply_patch(updater *state, problem *why) {
    stream file;
    buffer patch = {0};
    bool is_applied = stream_init(&file, state->given->patch_to_apply, why) && stream_read_all(&file, &patch, why);
    if (is_applied) {
        keyless_error error;
        keyless_output output = {.path = state->path};
        const keyless_status status =
            keyless_apply_patch(state->table, &state->options, bytes_in(&patch), &output, &error);
        progress_erase(&state->bar);
        is_applied =
            status == KEYLESS_OK || fail(why, "%s: cannot be applied to %s: %s", file.name, state->path, error.message);
    }
    if (is_applied) report_update(state, 0);
    buffer_free(&patch);
    stream_free(&file);
    return is_applied;
}

static int run_update(const arguments *given, problem *why) {
    updater state = {.given = given, .path = given->operands.words[0], .options = given->build, .start = seconds_now()};
    state.bar = progress_start(given->quiet);
    state.options.progress = report_progress;
    state.options.progress_context = &state.bar;
    /* Until the lock is held there is nothing to tidy up, so a signal ends the wait for it at once. */
    bool is_done = check_arguments(given, why) && open_to_update(&state, why) && catch_interrupts(why);
    if (is_done)
        is_done = (given->patch_to_apply   ? apply_patch
                   : given->patch_to_write ? write_patch
                                           : update_table)(&state, why);
    input_set_free(&state.added);
    input_set_free(&state.removed);
    keyless_free(state.table);
    return is_done ? EXIT_SUCCESS : EXIT_ERROR;
}

const command COMMAND_UPDATE = {
    .name = "update",
    .bit = FOR_UPDATE,
    .usage = "TABLE [INPUT...]",
    .summary = "Add, replace and remove keys in a map or a filter: all of them, or none.",
    .details = "The inputs' records are added, or replace their keys' values; '-' is standard input.\n"
               "The build's own input is not needed. Runs on one table take turns, and readers are\n"
               "not disturbed. A patch holds only the changes, and applies to that very table.\n\n"
               "  keyless update ages.kl new.tsv --remove gone.txt\n"
               "  keyless update words.kl more.txt --row-numbers --first-row 5000\n"
               "  keyless update revoked.kl today.txt --write-patch today.patch\n"
               "  keyless update revoked.kl --apply today.patch\n",
    .fewest_operands = 1,
    .run = run_update,
};
