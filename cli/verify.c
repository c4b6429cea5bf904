/* keyless verify */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "input/reader.h"
#include "input/sequences.h"
#include "input/source.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "table.h"

enum { MOST_FAULTS_SHOWN = 10 };

typedef struct audit {
    const keyless_table *table;
    const keyless_info *info;
    input_set set;
    /* With a rule for repeats, no one record tells a key's value, or whether it is excluded. A table built afresh
     * from the inputs does. */
    keyless_table *reference;
    bool leaves_keys_out; /* then the reference also tells which keys are kept */
    uint64_t *taken;      /* an mphf's numbers that records have had, as bits; NULL if keys may repeat */
    uint64_t records, faults;
} audit;

static keyless_quoted show_value(const keyless_table *table, uint64_t value) {
    keyless_value_type type = keyless_describe(table)->value_type;
    if (is_string_type(type)) return keyless_quote(keyless_value_bytes(table, value));
    keyless_quoted shown;
    *print_number(shown.text, value, type) = '\0';
    return shown;
}

/* A record's key and the table's answer. */
typedef struct finding {
    const records *batch;
    size_t index;
    uint64_t value;
} finding;

static void report(audit *state, finding at, const char *fault, const char *wanted) {
    if (++state->faults > MOST_FAULTS_SHOWN) return;
    char digits[NUMBER_ROOM];
    place_name place = name_place(&state->set, at.batch->places[at.index]);
    keyless_quoted key = keyless_quote(key_as_text(at.batch, at.index, digits));
    if (!wanted)
        complain("%s: key %s %s", place.text, key.text, fault);
    else
        complain("%s: key %s gives %s, %s%s", place.text, key.text, show_value(state->table, at.value).text, fault,
                 wanted);
}

static void check_number(audit *state, finding at) {
    uint64_t bit = (uint64_t)1 << at.value % 64;
    if (at.value >= state->info->keys) {
        report(state, at, "which is out of range", "");
    } else if (state->taken) {
        if (state->taken[at.value / 64] & bit)
            report(state, at, "as an earlier record does; if keys repeat, give --on-duplicate first", "");
        state->taken[at.value / 64] |= bit;
    }
}

/* `numbers` are the expected values; for strings, their numbers in the reference if there is one. */
static void check_value(audit *state, finding at, const uint64_t *numbers) {
    if (!is_string_type(state->info->value_type)) {
        if (at.value != numbers[at.index]) report(state, at, "not ", show_value(state->table, numbers[at.index]).text);
        return;
    }
    keyless_bytes wanted =
        state->reference ? keyless_value_bytes(state->reference, numbers[at.index]) : at.batch->values[at.index];
    if (!same_bytes(keyless_value_bytes(state->table, at.value), wanted))
        report(state, at, "not ", keyless_quote(wanted).text);
}

static void check_presence(audit *state, finding at, bool is_wanted, bool is_found) {
    if (is_found != is_wanted) report(state, at, is_wanted ? "is absent" : "is excluded, but present", NULL);
}

static void check_record(audit *state, const input *source, const records *batch, size_t index, answers given,
                         answers wanted) {
    finding at = {batch, index, given.values[index]};
    state->records++;
    /* A key that was left out may get an answer, as any other may. The number of keys shows that it is not stored. */
    if (state->leaves_keys_out && wanted.found && !wanted.found[index]) return;
    if (state->info->kind == KEYLESS_FILTER)
        check_presence(state, at, state->reference ? wanted.values[index] != 0 : !source->is_excluded,
                       given.found[index]);
    else if (!given.found[index])
        report(state, at, "is absent", NULL);
    else if (state->info->kind == KEYLESS_MAP)
        check_value(state, at, wanted.values);
    else if (state->info->kind == KEYLESS_MPHF)
        check_number(state, at);
}

/* Each k-mer counts as a record. */
static bool check_kmers(audit *state, task *work) {
    const records *batch = &work->chunk.records;
    kmer_walk walk = look_up_kmers(state->table, batch, &work->answers);
    const answers kept = state->reference ? look_up_kmers(state->reference, batch, &work->output).given : (answers){0};
    if (!await_turn(work)) return false;
    while (next_kmer(&walk)) {
        const records one = {
            .keys = &walk.kmer, .values = batch->values + walk.record, .places = batch->places + walk.record};
        const answers wanted = state->reference ? (answers){kept.values + walk.window, kept.found + walk.window}
                                                : (answers){.values = batch->value_numbers + walk.record};
        check_record(state, work->chunk.source, &one, 0, kmer_answer(&walk), wanted);
    }
    return true;
}

/* Whether a build with --skip-invalid leaves the record out. The reader has dropped such keys of the other types. */
static bool is_skipped(const audit *state, const records *batch, size_t index) {
    if (!state->set.options.skip_invalid || state->info->key_type == KEYLESS_KEY_INT) return false;
    const keyless_bytes key = batch->keys[index];
    if (keyless_check_keys(state->table, &key, 1, NULL) == 0) return true;
    bool is_found, is_kmer = true;
    if (state->info->kmer_length) keyless_get_kmers(state->table, key.data, key.size, NULL, &is_found, &is_kmer);
    return !is_kmer;
}

/* The look-ups run in parallel. The comparisons take turns, so that faults are found and listed in input order. */
static bool check_records(void *context, task *work, problem *why) {
    (void)why;
    audit *state = context;
    if (holds_sequences(work->chunk.source)) return check_kmers(state, work);
    const records *batch = &work->chunk.records;
    answers given = look_up(state->table, batch, &work->answers);
    const answers wanted =
        state->reference ? look_up(state->reference, batch, &work->output) : (answers){.values = batch->value_numbers};
    if (!await_turn(work)) return false;
    for (size_t i = 0; i < batch->count; i++)
        if (!is_skipped(state, batch, i)) check_record(state, work->chunk.source, batch, i, given, wanted);
    return true;
}

static bool build_reference(audit *state, const arguments *given, problem *why) {
    const bool is_repeatable = input_set_is_repeatable(&state->set);
    if (!is_repeatable && has_count_limit(&given->build))
        return fail(why, "verifying with --min-count or --max-count reads the inputs twice; give files, not a pipe");
    if (!is_repeatable)
        return fail(why, "verifying %s with %s reads the inputs twice; give files, not a pipe",
                    state->info->kind == KEYLESS_MAP ? "a map" : "exclusions",
                    given->build.on_duplicate ? "--on-duplicate" : "--value count");
    keyless_options options = given->build;
    options.kind = state->info->kind;
    options.fp_rate = state->leaves_keys_out ? 0x1p-64 : 1;
    return build_from_inputs(&state->set, &options, &(keyless_output){.table = &state->reference}, why);
}

static bool check_inputs(audit *state, const arguments *given, problem *why) {
    if (given->build.has_exclusions && !state->info->has_exclusions)
        return fail(why, "%s: was built without --exclude; drop it, or build a filter with it",
                    given->operands.words[0]);
    input_options reading = given->input;
    reading.for_map = state->info->kind == KEYLESS_MAP;
    if (!adopt_table_types(&reading, state->table, why)) return false;
    if (!gather_inputs(&state->set, &reading, given, why)) return false;
    bool may_repeat =
        rule_for_repeats(&state->set, state->info->kind, given->build.on_duplicate) != KEYLESS_DUPLICATE_ERROR;
    state->leaves_keys_out = may_leave_keys_out(&given->build);
    const bool rule_decides = (reading.for_map || given->build.has_exclusions) && may_repeat;
    if ((rule_decides || state->leaves_keys_out) && !build_reference(state, given, why)) return false;
    const bool counts_repeats = has_count_limit(&given->build) || given->histogram;
    if (state->info->kind == KEYLESS_MPHF && !may_repeat && !counts_repeats)
        state->taken = allocate((size_t)(state->info->keys / 64 + 1), sizeof *state->taken);
    return read_records(&state->set, &(consumer){.consume = check_records, .context = state, .is_ordered = true}, why);
}

static int conclude(const audit *state, const arguments *given, problem *why) {
    const char *path = given->operands.words[0], *noun = state->set.has_sequences ? "k-mer" : "record";
    if (state->faults) {
        problem_set(why,
                    "%s: wrong answer for %" PRIu64 " of %" PRIu64 " %s%s; give the inputs and options of its "
                    "build, or build it again",
                    path, state->faults, state->records, noun, plural(state->records));
        return EXIT_NEGATIVE;
    }
    const uint64_t kept = state->leaves_keys_out ? keyless_describe(state->reference)->keys : state->info->keys;
    if (kept != state->info->keys) {
        problem_set(why,
                    "%s: has %" PRIu64 " key%s, but these options keep %" PRIu64
                    "; give all the inputs and the options of its build, or build it again",
                    path, state->info->keys, plural(state->info->keys), kept);
        return EXIT_NEGATIVE;
    }
    if (given->quiet) return EXIT_SUCCESS;
    printf("%s: OK: %" PRIu64 " key%s, checksums match", path, state->info->keys, plural(state->info->keys));
    if (state->set.count) printf(", %" PRIu64 " %s%s checked", state->records, noun, plural(state->records));
    printf("\n");
    return EXIT_SUCCESS;
}

static int run_verify(const arguments *given, problem *why) {
    keyless_table *table;
    if (!open_table(given->operands.words[0], true, &table, why))
        return why->library.status == KEYLESS_ERROR_FORMAT ? EXIT_NEGATIVE : EXIT_ERROR;
    audit state = {.table = table, .info = keyless_describe(table)};
    bool checked = (given->operands.count == 1 && !given->build.has_exclusions) || check_inputs(&state, given, why);
    int status = checked ? conclude(&state, given, why) : EXIT_ERROR;
    input_set_free(&state.set);
    free(state.taken);
    keyless_free(state.reference);
    keyless_free(table);
    return status;
}

const command COMMAND_VERIFY = {
    .name = "verify",
    .bit = FOR_VERIFY,
    .usage = "TABLE [INPUT...]",
    .summary = "Check a table's checksums, and its answer for each record of the inputs.",
    .details = "Give it the input options, --exclude, --on-duplicate and count limits of the build.\n\n"
               "  keyless verify words.kl\n"
               "  keyless verify revoked.kl revoked.txt --exclude valid.txt\n"
               "  keyless verify users.kl users.tsv --key email --value id\n",
    .fewest_operands = 1,
    .run = run_verify,
};
