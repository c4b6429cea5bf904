// What the packages in bindings/ are measured against: the same look-ups, through the C library.
//
//     bench-bindings TABLE int|text KEYS
//
// KEYS holds little-endian 64-bit numbers, or lines.
#include "keyless.h"
#include "system.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 65536, PASSES = 4, MOST_BYTES = 1 << 28, MOST_LINES = 1 << 22 };

static const keyless_table *table;
static uint64_t file[MOST_BYTES / sizeof(uint64_t)];
static keyless_bytes lines[MOST_LINES];
static bool is_text;
static size_t count;

static void read_keys(const char *path) {
    FILE *input = fopen(path, "rb");
    if (!input) bench_fail("cannot open %s", path);
    const size_t size = fread(file, 1, sizeof file, input);
    fclose(input);
    count = is_text ? 0 : size / sizeof *file;
    const char *next = (const char *)file, *end = next + size;
    for (const char *stop; is_text && count < MOST_LINES && (stop = memchr(next, '\n', (size_t)(end - next)));
         next = stop + 1)
        lines[count++] = (keyless_bytes){next, (size_t)(stop - next)};
}

static uint64_t in_batches(void) {
    static uint64_t values[BATCH];
    static bool found[BATCH];
    uint64_t sum = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t n = count - first < BATCH ? count - first : BATCH;
        if (is_text)
            keyless_get_many_bytes(table, lines + first, n, values, found);
        else
            keyless_get_many_u64(table, file + first, n, values, found);
        for (size_t i = 0; i < n; i++) sum += values[i];
    }
    return sum;
}

static uint64_t one_by_one(void) {
    uint64_t sum = 0, value;
    for (size_t i = 0; i < count; i++)
        if (is_text ? keyless_get_bytes(table, lines[i].data, lines[i].size, &value)
                    : keyless_get_u64(table, file[i], &value))
            sum += value;
    return sum;
}

static double best_time(uint64_t (*pass)(void), uint64_t *sum) {
    double best = INFINITY;
    for (int i = 0; i < PASSES; i++) {
        const double start = bench_seconds();
        *sum = pass();
        best = fmin(best, bench_seconds() - start);
    }
    return best * 1e9 / (double)count;
}

int main(int argc, char **argv) {
    keyless_table *opened;
    keyless_error error;
    if (argc != 4) bench_fail("usage: bench-bindings TABLE int|text KEYS");
    if (keyless_open(argv[1], 0, &opened, &error)) bench_fail("%s", error.message);
    table = opened;
    is_text = !strcmp(argv[2], "text");
    read_keys(argv[3]);
    uint64_t sum, again;
    const double batch = best_time(in_batches, &sum), single = best_time(one_by_one, &again);
    if (sum != again) bench_fail("batches and single look-ups disagree");
    printf("{\"batch\": %.2f, \"single\": %.2f, \"sum\": \"%" PRIu64 "\"}\n", batch, single, sum);
    keyless_free(opened);
}
