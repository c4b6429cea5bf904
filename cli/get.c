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

/* Whether each line is just an integer: no key comes before it, and nothing can need quotes. */
static bool has_bare_integers(const query *job) {
    if (job->given->with_key || is_string_type(job->value_type) || job->value_type == KEYLESS_VALUE_FLOAT) return false;
    uint64_t number;
    return job->missing.size < NUMBER_ROOM && parse_wide_int(job->missing, &number) == NOT_A_NUMBER;
}

static void append_value(const query *job, buffer *out, uint64_t value) {
    if (is_string_type(job->value_type)) {
        keyless_bytes text = keyless_value_bytes(job->table, value);
        append_field(out, WHOLE_LINE, text, job->given->json || same_bytes(text, job->missing));
        return;
    }
    char digits[NUMBER_ROOM];
    keyless_bytes text = bytes_between(digits, print_number(digits, value, job->value_type));
    bool is_json_number = job->value_type != KEYLESS_VALUE_FLOAT || isfinite(float_from_bits(value));
    if (job->given->json ? !is_json_number : same_bytes(text, job->missing))
        append_json_string(out, text);
    else
        buffer_append(out, text.data, text.size);
}

static inline bool has_answer(bool answers_absent, const records *queries, answers given, size_t index) {
    return (answers_absent && !is_blank(queries, index)) || given.found[index];
}

static void append_line(const query *job, const records *queries, answers given, size_t index, buffer *out) {
    if (job->given->with_key) {
        char digits[NUMBER_ROOM];
        append_field(out, WHOLE_LINE, key_as_text(queries, index, digits), false);
        buffer_push(out, '\t');
    }
    if (has_answer(job->answers_absent, queries, given, index))
        append_value(job, out, given.values[index]);
    else
        buffer_append(out, job->missing.data, job->missing.size);
    buffer_push(out, '\n');
}

/* Does the commonest case of append_line for all the records at once. */
static void append_bare_integers(const query *job, const records queries, answers given, buffer *out) {
    /* These copies stay in registers while bytes are written. */
    const keyless_bytes missing = job->missing;
    const keyless_value_type type = job->value_type;
    const bool answers_absent = job->answers_absent;
    char *cursor = buffer_reserve(out, queries.count * NUMBER_ROOM);
    for (size_t i = 0; i < queries.count; i++) {
        if (has_answer(answers_absent, &queries, given, i))
            cursor = print_number(cursor, given.values[i], type);
        else if (missing.size)
            cursor = copy_bytes(cursor, missing.data, missing.size);
        *cursor++ = '\n';
    }
    out->size = (size_t)(cursor - out->data);
}

/* Each k-mer counts as a record. */
static bool answer_kmers(query *job, task *work, problem *why) {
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
        append_line(job, &(records){.keys = &walk.kmer}, kmer_answer(&walk), 0, out);
        matched += *kmer_answer(&walk).found;
        if (!flush_if_full(job, work, why)) return false;
    }
    count_records(job, kmers, matched);
    return flush_in_turn(job, work, why);
}

static bool print_answers(query *job, task *work, answers given, problem *why) {
    const records *queries = &work->chunk.records;
    if (has_bare_integers(job)) {
        append_bare_integers(job, *queries, given, &work->output);
        return flush_in_turn(job, work, why);
    }
    for (size_t i = 0; i < queries->count; i++) {
        append_line(job, queries, given, i, &work->output);
        if (!flush_if_full(job, work, why)) return false;
    }
    return flush_in_turn(job, work, why);
}

static bool answer_records(void *context, task *work, problem *why) {
    query *job = context;
    if (holds_sequences(work->chunk.source)) return answer_kmers(job, work, why);
    answers given;
    const bool is_whole = answer_chunk(job, work, true, &given, why);
    return print_answers(job, work, given, why) && is_whole;
}

static bool check_argument(const keyless_table *table, keyless_bytes key, uint64_t *number, problem *why) {
    if (!has_encoded_keys(table)) return convert_key(key, keyless_describe(table)->key_type, number, why);
    return keyless_check_keys(table, &key, 1, NULL) == 1 || refuse_malformed_argument(table, key, why);
}

/* Appends the line for one key. `storage` is for look_up. */
static bool answer_argument(query *job, keyless_bytes key, buffer *storage, buffer *out, problem *why) {
    uint64_t number = 0;
    const records one = {.count = 1, .keys = &key, .key_numbers = &number};
    const bool is_valid = check_argument(job->table, key, &number, why);
    if (!is_valid && !job->reading.skip_invalid) return false;
    why->message[0] = '\0';
    const answers given = is_valid ? look_up(job->table, &one, storage) : (answers){(uint64_t[]){0}, (bool[]){false}};
    append_line(job, &one, given, 0, out);
    count_records(job, 1, *given.found);
    job->skipped += !is_valid;
    return true;
}

static int answer_arguments(query *job, word_list keys, problem *why) {
    if (!open_query_output(job, why)) return EXIT_ERROR;
    buffer storage = {0}, out = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < keys.count; i++)
        is_whole = answer_argument(job, bytes_of(keys.words[i]), &storage, &out, why);
    const bool is_written = output_print(&job->out, bytes_in(&out), why);
    buffer_free(&storage);
    buffer_free(&out);
    if (!is_whole || !is_written) return EXIT_ERROR;
    return job->matched == keys.count ? EXIT_SUCCESS : EXIT_NEGATIVE;
}

static int answer_queries(query *job, problem *why) {
    const word_list keys = operands_after_first(job->given);
    if (keys.count) return answer_arguments(job, keys, why);
    if (!find_query_inputs(job, job->given->input_paths, why)) return EXIT_ERROR;
    return read_queries(job, answer_records, job, why) ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_get(const arguments *given, problem *why) {
    if (given->json && given->missing) return fail_command(why, "--json prints null for an absent key; drop --missing");
    if (given->operands.count > 1 && has_input_options(given))
        return fail_command(why,
                            "keys given as arguments are taken as they are; drop them, or --input and its options");
    return run_query(given, answer_queries, why);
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
