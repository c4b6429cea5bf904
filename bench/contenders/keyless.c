/* keyless, as its users get it: the public header, the static library and the default options. */
#include "contender.h"

#include <stdio.h>

static void *build(const bench_keys *keys, const bench_settings *settings) {
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_MPHF, .threads = (unsigned)settings->threads};
    keyless_table *table = NULL;
    keyless_error error;
    keyless_status status;
    if (keys->integers) {
        status = keyless_build_u64(&options, keys->integers, NULL, keys->count, &table, &error);
    } else {
        options.key_type = KEYLESS_KEY_BYTES;
        status = keyless_build_bytes(&options, keys->strings, NULL, keys->count, &table, &error);
    }
    if (status == KEYLESS_OK) return table;
    fprintf(stderr, "%s\n", error.message);
    return NULL;
}

static size_t size_bytes(void *table) { return keyless_size_bytes(table); }

static uint64_t loop_integers(void *table, const bench_keys *keys) {
    uint64_t sum = 0;
    for (const uint64_t *key = keys->integers, *end = key + keys->count; key != end; key++)
        sum += keyless_index_u64(table, *key);
    return sum;
}

static uint64_t loop_strings(void *table, const bench_keys *keys) {
    uint64_t sum = 0;
    for (const keyless_bytes *key = keys->strings, *end = key + keys->count; key != end; key++)
        sum += keyless_index_bytes(table, key->data, key->size);
    return sum;
}

static void batch_integers(void *table, const bench_keys *keys, uint64_t *answers) {
    keyless_index_many_u64(table, keys->integers, keys->count, answers);
}

static void batch_strings(void *table, const bench_keys *keys, uint64_t *answers) {
    keyless_index_many_bytes(table, keys->strings, keys->count, answers);
}

static void destroy(void *table) { keyless_free(table); }

static const bench_contender contenders[] = {
    {"keyless", BENCH_INTEGERS, BENCH_BIJECTION, build, size_bytes, loop_integers, batch_integers, destroy},
    {"keyless", BENCH_STRINGS, BENCH_BIJECTION, build, size_bytes, loop_strings, batch_strings, destroy},
};
BENCH_CONTENDERS(contenders)
