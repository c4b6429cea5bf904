#include "measure.h"

#include "keys.h"
#include "system.h"

#include <stdlib.h>

enum {
    PASS_KEYS = 1000000,
    /* The first passes bring the table into cache, and the median leaves them out. */
    MIN_PASSES = 5,
    MAX_PASSES = 21,
};

/* Passes stop after this long: a slow contender needs fewer of them for the same accuracy. */
static const double enough_seconds = 0.15;

static int compare_times(const void *left, const void *right) {
    double first = *(const double *)left;
    double second = *(const double *)right;
    return (first > second) - (first < second);
}

static double median(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static double nanoseconds_per_key(double start, size_t keys) { return (bench_seconds() - start) * 1e9 / (double)keys; }

bench_build bench_time_builds(const bench_contender *contender, const bench_settings *settings, const bench_keys *keys,
                              size_t n) {
    size_t builds = keys->count / n;
    double *times = calloc(builds, sizeof *times);
    if (!times) bench_fail("cannot allocate the times of %zu builds", builds);
    bench_table table = {.contender = contender, .settings = settings};
    uint64_t resident = bench_peak_resident();
    for (size_t i = 0; i < builds; i++) {
        if (table.handle) contender->destroy(table.handle);
        table.members = bench_slice(keys, i * n, n);
        double start = bench_seconds();
        table.handle = contender->build(&table.members, settings);
        times[i] = nanoseconds_per_key(start, n);
        if (!table.handle) bench_fail("%s: the build failed", contender->name);
    }
    uint64_t peak = bench_peak_resident();
    bench_build build = {table, median(times, builds), peak > resident ? peak - resident : 0};
    free(times);
    return build;
}

typedef void pass_function(const bench_table *table, const bench_keys *queries);

static void loop_pass(const bench_table *table, const bench_keys *queries) {
    table->contender->loop(table->handle, queries);
}

static void chain_pass(const bench_table *table, const bench_keys *queries) {
    table->contender->chain(table->handle, queries, 0);
}

static void batch_pass(const bench_table *table, const bench_keys *queries) {
    _Alignas(64) uint64_t answers[BENCH_BATCH_KEYS];
    for (size_t first = 0; first < queries->count; first += BENCH_BATCH_KEYS) {
        bench_keys batch = bench_slice(queries, first, BENCH_BATCH_KEYS);
        table->contender->batch(table->handle, &batch, answers);
    }
}

/* Each pass takes the next queries, so that it does not find its part of a large table in cache. */
static double time_passes(pass_function *pass, const bench_table *table, const bench_keys *queries) {
    double times[MAX_PASSES];
    size_t passes = 0;
    size_t first = 0;
    double deadline = bench_seconds() + enough_seconds;
    while (passes < MIN_PASSES || (passes < MAX_PASSES && bench_seconds() < deadline)) {
        if (first + PASS_KEYS > queries->count) first = 0;
        bench_keys slice = bench_slice(queries, first, PASS_KEYS);
        double start = bench_seconds();
        pass(table, &slice);
        times[passes++] = nanoseconds_per_key(start, slice.count);
        first += slice.count;
    }
    return median(times, passes);
}

double bench_time_loop(const bench_table *table, const bench_keys *queries) {
    return time_passes(loop_pass, table, queries);
}

double bench_time_chain(const bench_table *table, const bench_keys *queries) {
    return time_passes(chain_pass, table, queries);
}

double bench_time_batch(const bench_table *table, const bench_keys *queries) {
    return time_passes(batch_pass, table, queries);
}
