/* What get, select and join share: the table, the inputs, the output and the summary. */
#ifndef KEYLESS_CLI_QUERY_H
#define KEYLESS_CLI_QUERY_H

#include "arguments.h"
#include "input/reader.h"
#include "support/output.h"
#include "table.h"

typedef struct query {
    const arguments *given;
    keyless_table *table;
    keyless_bytes missing; /* what an absent key prints */
    bool answers_absent;   /* an absent key prints its answer instead, which is a filter's 0 */
    input_options reading;
    input_set set;
    output_stream out, second_out; /* the second is for the second mates of pairs */
    _Atomic uint64_t records, matched, skipped;
    _Atomic uint64_t short_reads; /* that are too short to match */
} query;

/* Opens the table that the first operand names, and calls `run`, which returns the exit status. Unless that is
 * EXIT_ERROR, it then commits the output and prints the summary. `input_size` is about how many bytes will be read, or
 * 0 if that is unknown. A large input makes it worth reading the table into memory. */
int run_query(const arguments *given, uint64_t input_size, int (*run)(query *job, problem *why), problem *why);

/* Returns the bytes in the inputs after the first operand, as far as that can be told before they are opened. */
uint64_t estimate_input_size(const arguments *given);

/* Fills in job->set from the paths, or from standard input if there are none. */
bool find_query_inputs(query *job, word_list paths, problem *why);

/* Opens the output, or both. It refuses one that is an input or a table. */
bool open_query_output(query *job, problem *why);

/* Opens the output, and hands every chunk of the inputs to `consume`, as an ordered consumer. */
bool read_queries(query *job, bool (*consume)(void *context, task *work, problem *why), void *context, problem *why);

/* Looks up the keys of the task's chunk, and counts them for the summary. A record with no key is absent. If
 * `needs_values` is false, the result may have none.
 *
 * At a key that the table cannot have, it cuts the chunk's records short and fails; the answers before it are valid. */
bool answer_chunk(query *job, task *work, bool needs_values, answers *given, problem *why);

static inline void count_records(query *job, uint64_t read, uint64_t matched) {
    job->records += read;
    job->matched += matched;
}

/* Returns the spans as one string. Adjacent ones are copied together, and not at all if they are all there is. */
keyless_bytes join_spans(const keyless_bytes *spans, size_t count, buffer *out);

/* Encodes the text while other threads work, and writes it once the earlier chunks are written. */
bool write_in_turn(query *job, task *work, keyless_bytes text, problem *why);

/* Does the same for work->output, and empties it. */
bool flush_in_turn(query *job, task *work, problem *why);

/* Long values make a chunk's output far longer than the chunk, so a thread writes it once it has this much. */
static inline bool flush_if_full(query *job, task *work, problem *why) {
    enum { MOST_BUFFERED = 1 << 20 };
    return work->output.size <= MOST_BUFFERED || flush_in_turn(job, work, why);
}

#endif
