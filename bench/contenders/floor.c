/* The memory floor: one random byte read per key, from an array on huge pages. An integer key is random already, and
 * a string is hashed by XXH3-64. */
#include "contender.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

/* More reads than a core can have in flight. */
enum { PREFETCH_KEYS = 32 };

typedef struct byte_array {
    uint8_t *bytes;
    size_t size;
} byte_array;

static void *build(const bench_keys *keys, const bench_settings *settings) {
    (void)keys;
    byte_array *array = malloc(sizeof *array);
    if (!array) return NULL;
    *array = (byte_array){bench_map(settings->table_bytes), settings->table_bytes};
    /* Pages that were never written would all be one shared page of zeros. */
    memset(array->bytes, 1, array->size);
    return array;
}

static size_t size_bytes(void *table) { return ((byte_array *)table)->size; }

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED const uint8_t *byte_of(byte_array array, bench_keys keys, size_t i, bench_sort sort) {
    uint64_t hash = sort == BENCH_INTEGERS ? keys.integers[i] : XXH3_64bits(keys.strings[i].data, keys.strings[i].size);
    return array.bytes + (size_t)(((__uint128_t)hash * array.size) >> 64);
}

SPECIALISED uint64_t loop(byte_array array, bench_keys keys, bench_sort sort) {
    uint64_t sum = 0;
    for (size_t i = 0; i < keys.count; i++) sum += *byte_of(array, keys, i, sort);
    return sum;
}

/* An answer's place holds its byte's offset from the prefetch until the read, so no key is hashed twice. */
SPECIALISED void batch(byte_array array, bench_keys keys, uint64_t *answers, bench_sort sort) {
    for (size_t i = 0; i < keys.count; i++) {
        const uint8_t *byte = byte_of(array, keys, i, sort);
        __builtin_prefetch(byte);
        answers[i] = (uint64_t)(byte - array.bytes);
        if (i >= PREFETCH_KEYS) answers[i - PREFETCH_KEYS] = array.bytes[answers[i - PREFETCH_KEYS]];
    }
    for (size_t i = keys.count > PREFETCH_KEYS ? keys.count - PREFETCH_KEYS : 0; i < keys.count; i++)
        answers[i] = array.bytes[answers[i]];
}

static uint64_t loop_integers(void *table, const bench_keys *keys) {
    return loop(*(byte_array *)table, *keys, BENCH_INTEGERS);
}

static uint64_t loop_strings(void *table, const bench_keys *keys) {
    return loop(*(byte_array *)table, *keys, BENCH_STRINGS);
}

static void batch_integers(void *table, const bench_keys *keys, uint64_t *answers) {
    batch(*(byte_array *)table, *keys, answers, BENCH_INTEGERS);
}

static void batch_strings(void *table, const bench_keys *keys, uint64_t *answers) {
    batch(*(byte_array *)table, *keys, answers, BENCH_STRINGS);
}

static void destroy(void *table) {
    byte_array *array = table;
    bench_unmap(array->bytes, array->size);
    free(array);
}

static const bench_contender contenders[] = {
    {"floor", BENCH_INTEGERS, BENCH_NO_PROMISE, build, size_bytes, loop_integers, batch_integers, destroy, NULL, NULL},
    {"floor", BENCH_STRINGS, BENCH_NO_PROMISE, build, size_bytes, loop_strings, batch_strings, destroy, NULL, NULL},
};
BENCH_CONTENDERS(contenders)
