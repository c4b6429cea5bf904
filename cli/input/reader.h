/* Reads the inputs on all threads. Each thread takes the next chunk, turns it into records and hands them to the
 * consumer, so a chunk stays in one core's cache from first to last. If the consumer needs no order,
 * compressed files are read side by side. */
#ifndef KEYLESS_CLI_READER_H
#define KEYLESS_CLI_READER_H

#include "input/chunk.h"
#include "input/setup.h"

/* The chunk that one thread is working on. */
typedef struct task {
    input_chunk chunk;
    buffer answers, output; /* for the consumer, and kept from one chunk to the next */
    struct reader *reader;
    uint64_t sequence;
} task;

typedef struct consumer {
    /* Any thread may call this, with a header, a record or a skipped one at least. After a fault in the input, it gets
     * the records before it. */
    bool (*consume)(void *context, task *work, problem *why);
    void *context;
    bool is_ordered; /* `consume` calls await_turn */
    /* If not 0: use one thread, stop at the chunk that reaches this many records (or sample_bytes), and leave
     * pipes to be read again. */
    uint64_t sample;
} consumer;

/* The calling thread takes part, so a build can report progress on it.
 *
 * Of several failures, it reports the one that comes first in the input, whatever the number of threads. */
bool read_records(input_set *set, const consumer *target, problem *why);

/* Waits until all earlier chunks are consumed; no later one gets its turn until `consume` returns. It may be called
 * again. False means that an earlier chunk failed, and `consume` should return false at once. */
bool await_turn(task *work);

#endif
