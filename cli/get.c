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
#include "tally.h"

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

typedef struct read_query {
    query *job;
    tally open_read; /* what earlier chunks found in a read that has not ended; used in turn */
} read_query;

static void append_read(const query *job, keyless_bytes name, read_summary read, buffer *out) {
    buffer_append(out, name.data, name.size);
    buffer_push(out, '\t');
    if (read.hits || job->answers_absent)
        append_value(job, out, read.best.value);
    else
        buffer_append(out, job->missing.data, job->missing.size);
    const uint64_t counts[] = {read.best.hits, read.hits, read.kmers};
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        char *cursor = buffer_reserve(out, NUMBER_ROOM + 1);
        *cursor++ = '\t';
        out->size = (size_t)(print_uint(cursor, counts[i]) - out->data);
    }
    buffer_push(out, '\n');
}

/* A chunk's first fragment may continue a read, and its last may leave one open, so those two stay tallies. */
typedef struct chunk_tallies {
    tally first, last;
    read_summary *summaries; /* by fragment; those of the whole reads after the first are set */
} chunk_tallies;

static chunk_tallies tally_fragments(const query *job, task *work) {
    const records *sequences = &work->chunk.records;
    chunk_tallies found = {.summaries = allocate(sequences->count, sizeof(read_summary))};
    kmer_walk walk = look_up_kmers(job->table, sequences, &work->answers);
    bool has_kmer = next_kmer(&walk);
    for (size_t i = 0; i < sequences->count; i++) {
        tally *counts = i == 0 ? &found.first : &found.last;
        for (; has_kmer && walk.record == i; has_kmer = next_kmer(&walk))
            tally_add(counts, *kmer_answer(&walk).found, *kmer_answer(&walk).values);
        if (i > 0 && fragments_of(&work->chunk)[i].is_last) found.summaries[i] = tally_finish(counts, job->table);
    }
    return found;
}

/* The caller has the turn. */
static bool print_reads(read_query *reads, task *work, const chunk_tallies *found, problem *why) {
    query *job = reads->job;
    const fragment *fragments = fragments_of(&work->chunk);
    tally_add_part(&reads->open_read, &found->first);
    if (fragments[0].is_last) found->summaries[0] = tally_finish(&reads->open_read, job->table);
    tally_add_part(&reads->open_read, &found->last);
    const size_t ended = count_ended_records(&work->chunk);
    uint64_t matched = 0;
    for (size_t i = 0; i < ended; i++) {
        append_read(job, fragments[i].name, found->summaries[i], &work->output);
        matched += found->summaries[i].hits > 0;
        if (!flush_if_full(job, work, why)) return false;
    }
    count_records(job, ended, matched);
    return flush_in_turn(job, work, why);
}

static bool answer_reads(void *context, task *work, problem *why) {
    read_query *reads = context;
    if (!holds_sequences(work->chunk.source))
        return fail(why, "%s: is not FASTA or FASTQ, so it has no reads; drop --per-read, or give --format fasta",
                    work->chunk.source->stream.name);
    chunk_tallies found = tally_fragments(reads->job, work);
    const bool is_printed = await_turn(work) && print_reads(reads, work, &found, why);
    tally_free(&found.first);
    tally_free(&found.last);
    free(found.summaries);
    return is_printed;
}

static int answer_per_read(query *job, problem *why) {
    const keyless_info *info = keyless_describe(job->table);
    const char *path = job->given->operands.words[0];
    if (info->key_type != KEYLESS_KEY_KMER)
        return fail_command(why, "%s: has no k-mers; drop --per-read, or build with --key-type kmer:K", path);
    if (!info->check_bits && !info->has_exclusions)
        return fail_command(why, "%s: has fp-rate 1, so every k-mer would be a hit; build it with an --fp-rate", path);
    if (!find_query_inputs(job, job->given->input_paths, why)) return EXIT_ERROR;
    read_query reads = {.job = job};
    const bool is_read = read_queries(job, answer_reads, &reads, why);
    tally_free(&reads.open_read);
    return is_read ? EXIT_SUCCESS : EXIT_ERROR;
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
    if (given->per_read && given->operands.count > 1)
        return fail_command(why, "--per-read takes no keys; give a file of reads with --input, or pipe it in");
    if (given->per_read && given->with_key)
        return fail_command(why, "--per-read prints each read's name, and no k-mer; drop --with-key");
    return run_query(given, given->per_read ? answer_per_read : answer_queries, why);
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
               "--per-read gives a line for each read instead: its name, its most frequent value,\n"
               "that value's hits, all its hits, and its k-mers.\n\n"
               "  keyless get counts.kl --input genes.fa\n"
               "  keyless get ages.kl ada alan\n"
               "  keyless get ages.kl --with-key --missing NA < names.txt\n"
               "  keyless get users.kl --input orders.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_get,
};
