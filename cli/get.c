/* keyless get */
#include <stdlib.h>

#include "answer_text.h"
#include "commands.h"
#include "input/convert.h"
#include "input/fasta.h"
#include "malformed.h"
#include "query.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "tally.h"

static const field_style WHOLE_LINE = {.delimiter = '\n'};

typedef struct getter {
    query *job;
    answer_printer printer;
    buffer absent;   /* the line for an absent key, without its end */
    tally open_read; /* what earlier chunks found in a read that has not ended; used in turn */
} getter;

static inline bool has_answer(bool answers_absent, const records *queries, const bool *found, size_t index) {
    return (answers_absent && !is_blank(queries, index)) || found[index];
}

static void append_answer_or_absent(const getter *state, answer_reader *reader, size_t index, bool is_answered,
                                    buffer *out) {
    if (is_answered)
        append_answer(reader, index, out);
    else
        buffer_append(out, state->absent.data, state->absent.size);
}

static void append_key(keyless_bytes key, buffer *out) {
    append_field(out, WHOLE_LINE, key, false);
    buffer_push(out, '\t');
}

static void append_line(const getter *state, const records *queries, answer_reader *reader, size_t index, buffer *out) {
    const query *job = state->job;
    if (job->given->with_key) append_key(key_as_text(queries, index, &reader->scratch), out);
    append_answer_or_absent(state, reader, index, has_answer(job->answers_absent, queries, reader->given.found, index),
                            out);
    buffer_push(out, '\n');
}

/* Whether each line is just one short cell: no key comes before it, and nothing can need quotes. */
static bool has_bare_cells(const getter *state) {
    const printed_column *first = state->printer.columns;
    const bool is_short = state->printer.count == 1 && !first->type.length && state->absent.size < NUMBER_ROOM;
    return is_short && first->is_plain && !first->type.has_nulls && !state->job->given->with_key;
}

/* Does the commonest case of append_line for all the records at once. */
static void append_bare_cells(const getter *state, const records queries, answer_reader *reader, buffer *out) {
    /* These copies stay in registers while bytes are written. */
    const keyless_bytes absent = bytes_in(&state->absent);
    const printed_column cell = state->printer.columns[0];
    const bool answers_absent = state->job->answers_absent, *found = reader->given.found;
    for (size_t i = 0; i < queries.count;) {
        read_block(reader, i);
        const char *item = item_of(reader, &cell, i);
        char *cursor = buffer_reserve(out, (reader->end - i) * NUMBER_ROOM);
        for (const size_t end = reader->end; i < end; i++, item += cell.item_size) {
            if (has_answer(answers_absent, &queries, found, i))
                cursor = cell.print(&cell.type, item, cursor);
            else if (absent.size)
                cursor = copy_bytes(cursor, absent.data, absent.size);
            *cursor++ = '\n';
        }
        out->size = (size_t)(cursor - out->data);
    }
}

/* Each k-mer counts as a record. */
static bool answer_kmers(const getter *state, task *work, problem *why) {
    query *job = state->job;
    buffer *out = &work->output;
    kmer_walk walk = look_up_kmers(job->table, &work->chunk.records, &work->answers);
    answer_reader reader = {.printer = &state->printer, .given = walk.given, .count = walk.windows};
    uint64_t kmers = 0, matched = 0;
    bool is_written = true;
    for (; is_written && next_kmer(&walk); kmers++) {
        const fragment *current = &fragments_of(&work->chunk)[walk.record];
        const bool is_found = *kmer_answer(&walk).found;
        buffer_append(out, current->name.data, current->name.size);
        char *cursor = buffer_reserve(out, NUMBER_ROOM + 2);
        *cursor++ = '\t';
        cursor = print_uint(cursor, current->offset + walk.offset);
        *cursor++ = '\t';
        out->size = (size_t)(cursor - out->data);
        if (job->given->with_key) append_key(walk.kmer, out);
        append_answer_or_absent(state, &reader, walk.window, is_found || job->answers_absent, out);
        buffer_push(out, '\n');
        matched += is_found;
        is_written = flush_if_full(job, work, why);
    }
    answer_reader_free(&reader);
    count_records(job, kmers, matched);
    return is_written && flush_in_turn(job, work, why);
}

static bool print_answers(const getter *state, task *work, answer_reader *reader, problem *why) {
    const records *queries = &work->chunk.records;
    if (has_bare_cells(state)) {
        append_bare_cells(state, *queries, reader, &work->output);
        return flush_in_turn(state->job, work, why);
    }
    for (size_t i = 0; i < queries->count; i++) {
        append_line(state, queries, reader, i, &work->output);
        if (!flush_if_full(state->job, work, why)) return false;
    }
    return flush_in_turn(state->job, work, why);
}

static bool answer_records(void *context, task *work, problem *why) {
    const getter *state = context;
    if (holds_sequences(work->chunk.source)) return answer_kmers(state, work, why);
    answer_reader reader = {.printer = &state->printer};
    const bool is_whole = answer_chunk(state->job, work, true, &reader.given, why);
    reader.count = work->chunk.records.count;
    const bool is_printed = print_answers(state, work, &reader, why);
    answer_reader_free(&reader);
    return is_printed && is_whole;
}

static void append_read(const getter *state, answer_reader *reader, keyless_bytes name, read_summary read,
                        buffer *out) {
    buffer_append(out, name.data, name.size);
    buffer_push(out, '\t');
    bool is_found = true;
    restart_reader(reader, (answers){.values = &read.best.value, .found = &is_found}, 1);
    append_answer_or_absent(state, reader, 0, read.hits || state->job->answers_absent, out);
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
static bool print_reads(getter *state, task *work, const chunk_tallies *found, problem *why) {
    query *job = state->job;
    const fragment *fragments = fragments_of(&work->chunk);
    tally_add_part(&state->open_read, &found->first);
    if (fragments[0].is_last) found->summaries[0] = tally_finish(&state->open_read, job->table);
    tally_add_part(&state->open_read, &found->last);
    const size_t ended = count_ended_records(&work->chunk);
    uint64_t matched = 0;
    answer_reader reader = {.printer = &state->printer};
    bool is_written = true;
    for (size_t i = 0; is_written && i < ended; i++) {
        append_read(state, &reader, fragments[i].name, found->summaries[i], &work->output);
        matched += found->summaries[i].hits > 0;
        is_written = flush_if_full(job, work, why);
    }
    answer_reader_free(&reader);
    count_records(job, ended, matched);
    return is_written && flush_in_turn(job, work, why);
}

static bool answer_reads(void *context, task *work, problem *why) {
    getter *state = context;
    if (!holds_sequences(work->chunk.source))
        return fail(why, "%s: is not FASTA or FASTQ, so it has no reads; drop --per-read, or give --format fasta",
                    work->chunk.source->stream.name);
    chunk_tallies found = tally_fragments(state->job, work);
    const bool is_printed = await_turn(work) && print_reads(state, work, &found, why);
    tally_free(&found.first);
    tally_free(&found.last);
    free(found.summaries);
    return is_printed;
}

static int answer_per_read(getter *state, problem *why) {
    query *job = state->job;
    const keyless_info *info = keyless_describe(job->table);
    const char *path = job->given->operands.words[0];
    if (info->key_type != KEYLESS_KEY_KMER)
        return fail_command(why, "%s: has no k-mers; drop --per-read, or build with --key-type kmer:K", path);
    if (!info->check_bits && !info->has_exclusions)
        return fail_command(why, "%s: has fp-rate 1, so every k-mer would be a hit; build it with an --fp-rate", path);
    if (info->value_type == KEYLESS_VALUE_ROW)
        return fail_command(why,
                            "%s: has values of type %s, which --per-read cannot count; drop it, or build with one "
                            "column of numbers or strings",
                            path, name_value_type(job->table).text);
    if (!find_query_inputs(job, job->given->input_paths, why)) return EXIT_ERROR;
    return read_queries(job, answer_reads, state, why) ? EXIT_SUCCESS : EXIT_ERROR;
}

static bool check_argument(const query *job, keyless_bytes key, lone_record *one, problem *why) {
    if (!convert_key(&job->set.options, key, one, why)) return false;
    return check_key(job->table, &one->record, 0, NULL) || refuse_malformed_argument(job->table, &one->record, why);
}

/* Appends the line for one key. `storage` is for look_up. */
static bool answer_argument(const getter *state, keyless_bytes key, buffer *storage, buffer *out, problem *why) {
    query *job = state->job;
    lone_record one;
    const bool is_valid = check_argument(job, key, &one, why);
    if (!is_valid && !job->reading.skip_invalid) return false;
    why->message[0] = '\0';
    const answers absent = {.values = (uint64_t[]){0}, .found = (bool[]){false}};
    answer_reader reader = {.printer = &state->printer, .count = 1};
    reader.given = is_valid ? look_up(job->table, &one.record, storage) : absent;
    append_line(state, &one.record, &reader, 0, out);
    answer_reader_free(&reader);
    count_records(job, 1, *reader.given.found);
    job->skipped += !is_valid;
    return true;
}

static int answer_arguments(const getter *state, word_list keys, problem *why) {
    query *job = state->job;
    if (!input_set_init(&job->set, &job->reading, NULL, 0, why) || !open_query_output(job, why)) return EXIT_ERROR;
    buffer storage = {0}, out = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < keys.count; i++)
        is_whole = answer_argument(state, bytes_of(keys.words[i]), &storage, &out, why);
    const bool is_written = output_print(&job->out, bytes_in(&out), why);
    buffer_free(&storage);
    buffer_free(&out);
    if (!is_whole || !is_written) return EXIT_ERROR;
    return job->matched == keys.count ? EXIT_SUCCESS : EXIT_NEGATIVE;
}

static int answer_keys(getter *state, problem *why) {
    query *job = state->job;
    const word_list keys = operands_after_first(job->given);
    if (keys.count) return answer_arguments(state, keys, why);
    if (!find_query_inputs(job, job->given->input_paths, why)) return EXIT_ERROR;
    return read_queries(job, answer_records, state, why) ? EXIT_SUCCESS : EXIT_ERROR;
}

/* The text of --missing fills every column. Without it, an absent key has one empty line, or one null. */
static int answer_queries(query *job, problem *why) {
    const bool has_columns = keyless_describe(job->table)->value_columns > 1;
    const answer_style style = {.fields.delimiter = has_columns ? '\t' : WHOLE_LINE.delimiter,
                                .missing = job->missing,
                                .quotes_numbers = true,
                                .is_json = job->given->json};
    getter state = {.job = job, .printer = answer_printer_new(job->table, style)};
    for (size_t i = 0; i < (job->given->missing ? state.printer.count : 1); i++) {
        if (i > 0) buffer_push(&state.absent, '\t');
        buffer_append(&state.absent, job->missing.data, job->missing.size);
    }
    const int status = job->given->per_read ? answer_per_read(&state, why) : answer_keys(&state, why);
    answer_printer_free(&state.printer);
    buffer_free(&state.absent);
    tally_free(&state.open_read);
    return status;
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
    return run_query(given, 0, answer_queries, why);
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
               "Tabs separate the columns of a KEY, and those of an answer. A null is empty.\n\n"
               "--per-read gives a line for each read instead: its name, its most frequent value,\n"
               "that value's hits, all its hits, and its k-mers.\n\n"
               "  keyless get counts.kl --input genes.fa\n"
               "  keyless get ages.kl ada alan\n"
               "  keyless get ages.kl --with-key --missing NA < names.txt\n"
               "  keyless get users.kl --input orders.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_get,
};
