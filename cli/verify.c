/* keyless verify */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "answer_text.h"
#include "commands.h"
#include "input/reader.h"
#include "input/sequences.h"
#include "input/source.h"
#include "malformed.h"
#include "support/floats.h"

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
    answer_printer printer, reference_printer; /* for reading their value columns */
    buffer scratch;                            /* for whoever has the turn */
    uint64_t records, faults;
} audit;

/* A record, and the answers for it. `wanted` is empty if there is no reference. */
typedef struct finding {
    const input_chunk *chunk;
    size_t record;
    const keyless_bytes *kmer; /* in a sequence, or NULL */
    answer_reader *given, *wanted;
    size_t index; /* among the answers */
} finding;

static void report(audit *state, finding at, const char *fault) {
    if (++state->faults > MOST_FAULTS_SHOWN) return;
    const records *batch = &at.chunk->records;
    const keyless_bytes key = at.kmer ? *at.kmer : key_as_text(batch, at.record, &state->scratch);
    complain("%s: key %s %s", name_place(&state->set, batch->places[at.record]).text, keyless_quote(key).text, fault);
}

static void check_number(audit *state, finding at) {
    const uint64_t number = at.given->given.values[at.index], bit = (uint64_t)1 << number % 64;
    const char *fault = number >= state->info->keys ? "which is out of range" : NULL;
    if (!fault && state->taken) {
        if (state->taken[number / 64] & bit)
            fault = "as an earlier record does; if keys repeat, give --on-duplicate first";
        state->taken[number / 64] |= bit;
    }
    if (fault) report(state, at, phrase_of("gives %" PRIu64 ", %s", number, fault).text);
}

/* A NULL item is a null. */
static keyless_quoted show_item(audit *state, const keyless_column *type, const void *item) {
    if (!item) return (keyless_quoted){"null"};
    if (holds_strings(type)) return keyless_quote(*(const keyless_bytes *)item);
    state->scratch.size = 0;
    char *start = buffer_reserve(&state->scratch, cell_room(type));
    const keyless_bytes text = bytes_between(start, printer_for(type)(type, item, start));
    if (type->length) return keyless_quote(text);
    keyless_quoted shown = {""};
    memcpy(shown.text, text.data, text.size);
    return shown;
}

/* An empty cell stands for a null or an empty string. */
static inline bool is_same_string(const keyless_bytes *left, const keyless_bytes *right) {
    return left && right ? same_bytes(*left, *right) : (!left || !left->size) && (!right || !right->size);
}

/* Text does not keep the bits of a NaN, so floats that differ are the same if they print alike. */
static bool print_alike(audit *state, const printed_column *column, const void *left, const void *right) {
    state->scratch.size = 0;
    char *first = buffer_reserve(&state->scratch, 2 * column->room), *second = first + column->room;
    return same_bytes(bytes_between(first, column->print(&column->type, left, first)),
                      bytes_between(second, column->print(&column->type, right, second)));
}

/* An update may have widened a lone column of floats, whose earlier values stay rounded to the narrow type. */
static bool was_rounded(const audit *state, const printed_column *column, const void *given, const void *wanted) {
    const keyless_dtype built = state->info->base_value_dtype;
    const bool has_widened = built != state->info->value_dtype && column->type.dtype == KEYLESS_DTYPE_FLOAT64;
    return has_widened && narrows_to(load_le64(wanted), built, load_le64(given));
}

static inline bool is_same_item(audit *state, const printed_column *column, const void *left, const void *right) {
    if (!column->print) return is_same_string(left, right);
    if (!left || !right) return left == right;
    if (column->item_size == sizeof(uint64_t) ? load_le64(left) == load_le64(right)
                                              : !memcmp(left, right, column->item_size))
        return true;
    return holds_floats(&column->type) &&
           (print_alike(state, column, left, right) || was_rounded(state, column, left, right));
}

/* Values that come from no field are 64-bit numbers, or names. */
static inline const void *wanted_item(const audit *state, finding at, size_t number) {
    const records *batch = &at.chunk->records;
    if (state->reference) return item_of(at.wanted, &state->reference_printer.columns[number], at.index);
    const printed_column *column = &state->printer.columns[number];
    if (!batch->value_arrays)
        return column->print ? (void *)&batch->value_numbers[at.record] : &batch->values[at.record];
    const keyless_array *array = &batch->value_arrays[number];
    return array->is_null && array->is_null[at.record] ? NULL
                                                       : (const char *)array->items + at.record * column->item_size;
}

__attribute__((cold, noinline)) static void report_value(audit *state, finding at, size_t number, const void *given) {
    const keyless_column *type = &state->printer.columns[number].type;
    const keyless_column *wanted_type = &state->set.options.value_types.columns[number];
    phrase where = {""};
    if (state->printer.count > 1)
        where = *type->name ? phrase_of(" in column %s", keyless_quote(bytes_of(type->name)).text)
                            : phrase_of(" in value column %zu", number + 1);
    char fault[3 * sizeof(phrase)];
    (void)snprintf(fault, sizeof fault, "gives %s%s, not %s", show_item(state, type, given).text, where.text,
                   show_item(state, wanted_type, wanted_item(state, at, number)).text);
    report(state, at, fault);
}

static inline void check_values(audit *state, finding at) {
    seek_answer(at.given, at.index);
    if (state->reference) seek_answer(at.wanted, at.index);
    for (size_t number = 0; number < state->printer.count; number++) {
        const printed_column *column = &state->printer.columns[number];
        const void *given = item_of(at.given, column, at.index);
        if (is_same_item(state, column, given, wanted_item(state, at, number))) continue;
        report_value(state, at, number, given);
        return;
    }
}

static inline void check_record(audit *state, finding at) {
    const bool is_found = at.given->given.found[at.index];
    const bool is_kept = !state->reference || at.wanted->given.found[at.index];
    state->records++;
    /* A key that was left out may get an answer, as any other may. The number of keys shows that it is not stored. */
    if (state->leaves_keys_out && !is_kept) return;
    if (state->info->kind == KEYLESS_FILTER) {
        const bool is_wanted = state->reference ? is_kept : !at.chunk->source->is_excluded;
        if (is_found != is_wanted) report(state, at, is_wanted ? "is absent" : "is excluded, but present");
    } else if (!is_found) {
        report(state, at, "is absent");
    } else if (state->info->kind == KEYLESS_MAP) {
        check_values(state, at);
    } else {
        check_number(state, at);
    }
}

/* Each k-mer counts as a record. */
static bool check_kmers(audit *state, task *work, answer_reader *given, answer_reader *wanted) {
    const records *batch = &work->chunk.records;
    kmer_walk walk = look_up_kmers(state->table, batch, &work->answers);
    restart_reader(given, walk.given, walk.windows);
    if (state->reference)
        restart_reader(wanted, look_up_kmers(state->reference, batch, &work->output).given, walk.windows);
    if (!await_turn(work)) return false;
    while (next_kmer(&walk))
        check_record(state, (finding){&work->chunk, walk.record, &walk.kmer, given, wanted, walk.window});
    return true;
}

/* Whether a build with --skip-invalid leaves the record out. The reader has dropped such keys of the other types. */
static bool is_skipped(const audit *state, const records *batch, size_t index, answers given) {
    if (!state->set.options.skip_invalid || (batch->key_arrays && !given.has_malformed)) return false;
    if (!check_key(state->table, batch, index, NULL)) return true;
    if (!state->info->kmer_length) return false;
    const keyless_bytes key = batch->keys[index];
    bool is_found, is_kmer = true;
    keyless_get_kmers(state->table, key.data, key.size, NULL, &is_found, &is_kmer);
    return !is_kmer;
}

static bool check_keys(audit *state, task *work, answer_reader *given, answer_reader *wanted) {
    const records *batch = &work->chunk.records;
    restart_reader(given, look_up(state->table, batch, &work->answers), batch->count);
    if (state->reference) restart_reader(wanted, look_up(state->reference, batch, &work->output), batch->count);
    if (!await_turn(work)) return false;
    for (size_t i = 0; i < batch->count; i++)
        if (!is_skipped(state, batch, i, given->given))
            check_record(state, (finding){&work->chunk, i, NULL, given, wanted, i});
    return true;
}

/* The look-ups run in parallel. The comparisons take turns, so that faults are found and listed in input order. */
static bool check_records(void *context, task *work, problem *why) {
    (void)why;
    audit *state = context;
    answer_reader given = {.printer = &state->printer}, wanted = {.printer = &state->reference_printer};
    const bool is_checked =
        (holds_sequences(work->chunk.source) ? check_kmers : check_keys)(state, work, &given, &wanted);
    answer_reader_free(&given);
    answer_reader_free(&wanted);
    return is_checked;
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
    if (!use_first_row(&state->set, given, why)) return false;
    bool may_repeat =
        rule_for_repeats(&state->set, state->info->kind, given->build.on_duplicate) != KEYLESS_DUPLICATE_ERROR;
    state->leaves_keys_out = may_leave_keys_out(&given->build);
    const bool rule_decides = (reading.for_map || given->build.has_exclusions) && may_repeat;
    if ((rule_decides || state->leaves_keys_out) && !build_reference(state, given, why)) return false;
    const bool counts_repeats = has_count_limit(&given->build) || given->histogram;
    if (state->info->kind == KEYLESS_MPHF && !may_repeat && !counts_repeats)
        state->taken = allocate((size_t)(state->info->keys / 64 + 1), sizeof *state->taken);
    const answer_style style = {.fields.delimiter = '\t'};
    state->printer = answer_printer_new(state->table, style);
    if (state->reference) state->reference_printer = answer_printer_new(state->reference, style);
    return read_records(&state->set, &(consumer){.consume = check_records, .context = state, .is_ordered = true}, why);
}

static int conclude(const audit *state, const arguments *given, problem *why) {
    const char *path = given->operands.words[0], *noun = state->set.has_sequences ? "k-mer" : "record";
    if (state->faults) {
        problem_set(why, "%s: wrong answer for %" PRIu64 " of %" PRIu64 " %s%s; %s", path, state->faults,
                    state->records, noun, plural(state->records),
                    state->info->changes ? "it has been updated, so give only records that no later update has changed"
                                         : "give the inputs and options of its build, or build it again");
        return EXIT_NEGATIVE;
    }
    /* An updated table has keys that its build did not keep. */
    const bool checks_count = state->leaves_keys_out && !state->info->changes;
    const uint64_t kept = checks_count ? keyless_describe(state->reference)->keys : state->info->keys;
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
    answer_printer_free(&state.printer);
    answer_printer_free(&state.reference_printer);
    buffer_free(&state.scratch);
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
