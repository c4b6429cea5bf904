/* keyless get */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "fields.h"
#include "input/convert.h"
#include "input/fasta.h"
#include "malformed.h"
#include "query.h"
#include "support/bytes.h"
#include "support/numbers.h"

static const field_style WHOLE_LINE = {.delimiter = '\n'};

typedef struct printer {
    query *job;
    keyless_value_type value_type;
    keyless_bytes missing;
    bool json, with_key;
    bool answers_absent;    /* an absent key prints its answer, a filter's 0 */
    bool has_bare_integers; /* no key comes before an answer, and no answer can need quotes */
} printer;

static printer make_printer(query *job) {
    const arguments *given = job->given;
    const keyless_info *info = keyless_describe(job->table);
    const char *unset = given->json ? "null" : "";
    printer style = {
        .job = job,
        .value_type = info->value_type,
        .missing = bytes_of(given->missing ? given->missing : unset),
        .json = given->json,
        .with_key = given->with_key,
        .answers_absent = info->kind == KEYLESS_FILTER && !given->missing,
    };
    uint64_t number;
    style.has_bare_integers = !style.with_key && !is_string_type(style.value_type) &&
                              style.value_type != KEYLESS_VALUE_FLOAT && style.missing.size < NUMBER_ROOM &&
                              parse_wide_int(style.missing, &number) == NOT_A_NUMBER;
    return style;
}

static void append_value(const printer *style, buffer *out, uint64_t value) {
    if (is_string_type(style->value_type)) {
        keyless_bytes text = keyless_value_bytes(style->job->table, value);
        append_field(out, WHOLE_LINE, text, style->json || same_bytes(text, style->missing));
        return;
    }
    char digits[NUMBER_ROOM];
    keyless_bytes text = bytes_between(digits, print_number(digits, value, style->value_type));
    bool is_json_number = style->value_type != KEYLESS_VALUE_FLOAT || isfinite(float_from_bits(value));
    if (style->json ? !is_json_number : same_bytes(text, style->missing))
        append_json_string(out, text);
    else
        buffer_append(out, text.data, text.size);
}

static inline bool has_answer(const printer *style, const records *queries, answers given, size_t index) {
    return (style->answers_absent && !is_blank(queries, index)) || given.found[index];
}

static void append_line(const printer *style, const records *queries, answers given, size_t index, buffer *out) {
    if (style->with_key) {
        char digits[NUMBER_ROOM];
        append_field(out, WHOLE_LINE, key_as_text(queries, index, digits), false);
        buffer_push(out, '\t');
    }
    if (has_answer(style, queries, given, index))
        append_value(style, out, given.values[index]);
    else
        buffer_append(out, style->missing.data, style->missing.size);
    buffer_push(out, '\n');
}

/* The commonest case of append_line, for all the records at once. */
static void append_bare_integers(const printer style, const records queries, answers given, buffer *out) {
    char *cursor = buffer_reserve(out, queries.count * NUMBER_ROOM);
    for (size_t i = 0; i < queries.count; i++) {
        if (has_answer(&style, &queries, given, i))
            cursor = print_number(cursor, given.values[i], style.value_type);
        else if (style.missing.size)
            cursor = copy_bytes(cursor, style.missing.data, style.missing.size);
        *cursor++ = '\n';
    }
    out->size = (size_t)(cursor - out->data);
}

/* Each k-mer counts as a record. */
static bool answer_kmers(const printer *style, task *work, problem *why) {
    query *job = style->job;
    buffer *out = &work->output;
    uint64_t kmers = 0, matched = 0;
    for (kmer_walk walk = look_up_kmers(job->table, &work->chunk.records, &work->answers); next_kmer(&walk); kmers++) {
        const fragment *current = &fragments_of(&work->chunk)[walk.record];
        buffer_append(out, current->name.data, current->name.size);
        char *cursor = buffer_reserve(out, NUMBER_ROOM + 2);
        *cursor++ = '\t';
        cursor = print_uint(cursor, current->offset + walk.offset);
        *cursor++ = '\t';
        out->size = (size_t)(cursor - out->data);
        append_line(style, &(records){.keys = &walk.kmer}, kmer_answer(&walk), 0, out);
        matched += *kmer_answer(&walk).found;
        if (!flush_if_full(job, work, why)) return false;
    }
    count_records(job, kmers, matched);
    return flush_in_turn(job, work, why);
}

static bool print_answers(const printer *style, task *work, answers given, problem *why) {
    const records *queries = &work->chunk.records;
    if (style->has_bare_integers) {
        append_bare_integers(*style, *queries, given, &work->output);
        return flush_in_turn(style->job, work, why);
    }
    for (size_t i = 0; i < queries->count; i++) {
        append_line(style, queries, given, i, &work->output);
        if (!flush_if_full(style->job, work, why)) return false;
    }
    return flush_in_turn(style->job, work, why);
}

static bool answer_records(void *context, task *work, problem *why) {
    const printer *style = context;
    if (holds_sequences(work->chunk.source)) return answer_kmers(style, work, why);
    answers given;
    const bool is_whole = answer_chunk(style->job, work, true, &given, why);
    return print_answers(style, work, given, why) && is_whole;
}

static bool check_argument(const keyless_table *table, keyless_bytes key, uint64_t *number, problem *why) {
    if (!has_encoded_keys(table)) return convert_key(key, keyless_describe(table)->key_type, number, why);
    return keyless_check_keys(table, &key, 1, NULL) == 1 || refuse_malformed_argument(table, key, why);
}

/* Appends the line for one key. `storage` is for look_up. */
static bool answer_argument(const printer *style, keyless_bytes key, buffer *storage, buffer *out, problem *why) {
    query *job = style->job;
    uint64_t number = 0;
    const records one = {.count = 1, .keys = &key, .key_numbers = &number};
    const bool is_valid = check_argument(job->table, key, &number, why);
    if (!is_valid && !job->reading.skip_invalid) return false;
    why->message[0] = '\0';
    const answers given = is_valid ? look_up(job->table, &one, storage) : (answers){(uint64_t[]){0}, (bool[]){false}};
    append_line(style, &one, given, 0, out);
    count_records(job, 1, *given.found);
    job->skipped += !is_valid;
    return true;
}

static int answer_arguments(const printer *style, word_list keys, problem *why) {
    query *job = style->job;
    if (!open_query_output(job, why)) return EXIT_ERROR;
    buffer storage = {0}, out = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < keys.count; i++)
        is_whole = answer_argument(style, bytes_of(keys.words[i]), &storage, &out, why);
    const bool is_written = output_print(&job->out, (keyless_bytes){out.data, out.size}, why);
    buffer_free(&storage);
    buffer_free(&out);
    if (!is_whole || !is_written) return EXIT_ERROR;
    return job->matched == keys.count ? EXIT_SUCCESS : EXIT_NEGATIVE;
}

static int answer_queries(query *job, problem *why) {
    printer style = make_printer(job);
    const word_list keys = operands_after_first(job->given);
    if (keys.count) return answer_arguments(&style, keys, why);
    if (!find_query_inputs(job, job->given->input_paths, why)) return EXIT_ERROR;
    return read_queries(job, answer_records, &style, why) ? EXIT_SUCCESS : EXIT_ERROR;
}

static bool check_options(const arguments *given, problem *why) {
    if (given->json && given->missing) return fail(why, "--json prints null for an absent key; drop --missing");
    if (given->operands.count > 1 && has_input_options(given))
        return fail(why, "keys given as arguments are taken as they are; drop them, or --input and its options");
    return true;
}

static int run_get(const arguments *given, problem *why) {
    return check_options(given, why) ? run_query(given, answer_queries, why) : EXIT_ERROR;
}

const command COMMAND_GET = {
    .name = "get",
    .bit = FOR_GET,
    .usage = "TABLE [KEY...]",
    .summary = "Print each key's value or number, or a filter's 1 or 0, a line each, in order.",
    .details = "With no KEY, it reads --input or standard input. An absent key prints an empty\n"
               "line. A value that could be mistaken for that, holds a line break or starts with\n"
               "a quote is printed as a JSON string. FASTA or FASTQ input gives a line for each\n"
               "k-mer: the record's name, the offset from 0, and the answer. A key that the table\n"
               "cannot have, such as a digest of another length, is an error.\n\n"
               "  keyless get counts.kl --input genes.fa\n"
               "  keyless get ages.kl ada alan\n"
               "  keyless get ages.kl --with-key --missing NA < names.txt\n"
               "  keyless get users.kl --input orders.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_get,
};
