/* Timing of builds and look-ups. Times are nanoseconds per key. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "contender.h"

enum {
    /* Keys per batch call: enough to hide the call's start-up, and few enough that the answers stay in cache. */
    BENCH_BATCH_KEYS = 4096,
    /* A look-up timing reads at most this many keys. */
    BENCH_MAX_QUERIES = 10000000,
};

typedef struct bench_table {
    const bench_contender *contender;
    const bench_settings *settings;
    void *handle;
    bench_keys members;
} bench_table;

typedef struct bench_build {
    bench_table table;
    double nanoseconds;
    uint64_t peak_bytes; /* beyond the keys, the table included */
} bench_build;

/* Builds a table from each `n` of the keys. Gives the median time and the last table. */
bench_build bench_time_builds(const bench_contender *contender, const bench_settings *settings, const bench_keys *keys,
                              size_t n);

double bench_time_loop(const bench_table *table, const bench_keys *queries);
double bench_time_chain(const bench_table *table, const bench_keys *queries);
double bench_time_batch(const bench_table *table, const bench_keys *queries);

#endif
