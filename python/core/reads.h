// Work on many DNA sequences at once, shared among threads by their length.
#ifndef READS_H
#define READS_H

#include "items.h"
#include "slices.h"

// Works on `count` reads without line ends, of which the first is read `at`. It runs on any thread, without the GIL.
typedef void reads_fn(void *context, const keyless_bytes *reads, size_t at, size_t count, keyless_error *error);

typedef struct reads_job {
    const item_run *reads;
    reads_fn *task;
    void *context;
    unsigned threads;
    int is_strict;           // a character that is not DNA is an error
    uint64_t first_position; // of these reads among those of the call
    size_t weight;           // set by for_each_read: a read is about as much work as this many keys
    first_error failure;
} reads_job;

// Gives every read to the task. Returns false with an exception. `guard` is as for run_slices.
bool for_each_read(reads_job *job, table_guard *guard);

#endif
