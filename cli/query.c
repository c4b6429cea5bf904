#include "query.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "destination.h"
#include "malformed.h"
#include "support/bytes.h"

/* Keys given as arguments need no summary, since the user sees each answer. Skipped records, and reads that had no
 * chance to match, are always reported. */
static void print_counts(const query *job) {
    const uint64_t read = job->records, matched = job->matched, skipped = job->skipped, short_reads = job->short_reads;
    const bool is_watched = job->set.count > 0 && isatty(STDERR_FILENO);
    if (job->given->quiet || !(is_watched || skipped || short_reads)) return;
    (void)fprintf(stderr, "%" PRIu64 " %s%s read, %" PRIu64 " matched, %" PRIu64 " skipped", read,
                  job->given->paired ? "pair" : "record", plural(read), matched, skipped);
    if (short_reads) (void)fprintf(stderr, ", %" PRIu64 " read%s too short to match", short_reads, plural(short_reads));
    (void)fputc('\n', stderr);
}

/* One file of mates must not appear without the other. A full disk may show only at a sync, so the second is synced
 * while both can still be discarded. */
static bool commit_outputs(query *job, problem *why) {
    output_stream *first = &job->out, *second = &job->second_out;
    if (!job->given->second_output) return output_commit(first, why);
    if (second->type == OUTPUT_FILE && fsync(second->descriptor) != 0 && errno != EINVAL)
        return cannot_write(second->path, why);
    if (second->type != OUTPUT_FILE) return output_commit(second, why) && output_commit(first, why);
    if (!output_commit(first, why)) return false;
    if (output_commit(second, why)) return true;
    if (first->type == OUTPUT_FILE) (void)unlink(first->file.target);
    return false;
}

int run_query(const arguments *given, uint64_t input_size, int (*run)(query *job, problem *why), problem *why) {
    query job = {.given = given, .reading = given->input};
    job.reading.for_queries = true;
    if (!open_table_for_input(given->operands.words[0], !given->no_verify, input_size, &job.table, why))
        return EXIT_ERROR;
    const keyless_info *info = keyless_describe(job.table);
    const char *usual_missing = given->json ? "null" : "";
    job.missing = bytes_of(given->missing ? given->missing : usual_missing);
    job.answers_absent = info->kind == KEYLESS_FILTER && !given->missing;
    int status = adopt_table_types(&job.reading, job.table, why) ? run(&job, why) : EXIT_ERROR;
    if (status != EXIT_ERROR && !commit_outputs(&job, why)) status = EXIT_ERROR;
    if (status != EXIT_ERROR) print_counts(&job);
    output_close(&job.out);
    output_close(&job.second_out);
    input_set_free(&job.set);
    keyless_free(job.table);
    return status;
}

/* A pipe's size is unknown. One of paired reads counts as huge, since those come in large numbers. */
uint64_t estimate_input_size(const arguments *given) {
    const word_list paths = or_standard_input(operands_after_first(given));
    uint64_t size = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        const bool is_standard = strcmp(paths.words[i], "-") == 0;
        if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(paths.words[i], &status)) != 0) continue;
        if (S_ISREG(status.st_mode))
            size += (uint64_t)status.st_size;
        else if (given->paired)
            return UINT64_MAX;
    }
    return size;
}

bool find_query_inputs(query *job, word_list paths, problem *why) {
    paths = or_standard_input(paths);
    return input_set_init(&job->set, &job->reading, paths.words, paths.count, why);
}

bool open_query_output(query *job, problem *why) {
    const char *path = job->given->output, *second = job->given->second_output;
    const char *table_path = job->given->operands.words[0];
    if (!check_query_output(path, table_path, &job->set, why)) return false;
    if (second && !check_query_output(second, table_path, &job->set, why)) return false;
    if (!output_open(&job->out, path, why)) return false;
    if (!second) return true;
    return output_open(&job->second_out, second, why) && check_outputs_differ(&job->out, &job->second_out, why);
}

bool read_queries(query *job, bool (*consume)(void *context, task *work, problem *why), void *context, problem *why) {
    const consumer target = {.consume = consume, .context = context, .is_ordered = true};
    return open_query_output(job, why) && read_records(&job->set, &target, why);
}

/* A table with no check has an answer for anything, so records with no key, and skipped ones, are made absent here. */
static void make_missing_keys_absent(const records *queries, answers given) {
    const bool *next = queries->keys ? queries->lacks_key : NULL, *end = queries->lacks_key + queries->count;
    for (; next && (next = memchr(next, true, (size_t)(end - next))); next++) {
        given.found[next - queries->lacks_key] = false;
        given.values[next - queries->lacks_key] = 0;
    }
}

bool answer_chunk(query *job, task *work, bool needs_values, answers *given, problem *why) {
    records *queries = &work->chunk.records;
    *given = (needs_values ? look_up : look_up_presence)(job->table, queries, &work->answers);
    make_missing_keys_absent(queries, *given);

    uint64_t matched = 0, skipped = work->chunk.skipped;
    const size_t malformed = find_malformed(job->table, queries, *given, job->reading.skip_invalid ? &skipped : NULL);
    if (malformed < queries->count) {
        queries->count = malformed;
        return refuse_malformed_record(&work->chunk, malformed, why);
    }
    for (size_t i = 0; i < queries->count; i++) matched += given->found[i];
    count_records(job, queries->count, matched);
    job->skipped += skipped;
    return true;
}

keyless_bytes join_spans(const keyless_bytes *spans, size_t count, buffer *out) {
    out->size = 0;
    for (size_t next = 0; next < count;) {
        keyless_bytes run = spans[next++];
        while (next < count && spans[next].data == (const char *)run.data + run.size) run.size += spans[next++].size;
        if (next == count && out->size == 0) return run;
        buffer_append(out, run.data, run.size);
    }
    return bytes_in(out);
}

bool write_in_turn(query *job, task *work, keyless_bytes text, problem *why) {
    buffer storage = {0};
    const bool is_encoded = output_encode(&job->out, &text, &storage, why);
    const bool is_written = is_encoded && await_turn(work) && output_write(&job->out, text, why);
    buffer_free(&storage);
    return is_written;
}

bool flush_in_turn(query *job, task *work, problem *why) {
    const keyless_bytes text = bytes_in(&work->output);
    work->output.size = 0;
    return write_in_turn(job, work, text, why);
}
