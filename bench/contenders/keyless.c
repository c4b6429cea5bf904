/* keyless, as its users get it: the public header, the static library and, but for the method, the default options. */
#include "contender.h"
#include "exclude.h"

#include <math.h>
#include <stdio.h>

static void *build(const bench_keys *keys, const bench_settings *settings, keyless_method method) {
    keyless_options options = {
        .size = sizeof options,
        .kind = settings->check_bits ? KEYLESS_FILTER : KEYLESS_MPHF,
        .method = method,
        .threads = (unsigned)settings->threads,
        .fp_rate = ldexp(1, -(int)settings->check_bits),
        .is_mutable = settings->is_mutable,
        .value_bits = settings->is_mutable ? (unsigned)settings->value_bits : 0,
        .gamma = (double)settings->gamma,
        .rank_interval = (unsigned)settings->rank_interval,
        .no_spill = settings->no_spill,
        /* Where the authors' library puts its scratch files, so that both use the same disk. */
        .tmpdir = method == KEYLESS_METHOD_BBHASH ? "." : NULL,
    };
    if (settings->value_bits) options.kind = KEYLESS_MAP;
    keyless_table *table = NULL;
    keyless_error error;
    keyless_status status;
    if (keys->integers) {
        status = keyless_build_u64(&options, keys->integers, settings->values, keys->count, &table, &error);
    } else {
        options.key_type = KEYLESS_KEY_BYTES;
        status = keyless_build_bytes(&options, keys->strings, settings->values, keys->count, &table, &error);
    }
    if (status == KEYLESS_OK) return table;
    fprintf(stderr, "%s\n", error.message);
    return NULL;
}

#define BUILD_BY(method)                                                                                               \
    static void *build_##method(const bench_keys *keys, const bench_settings *settings) {                              \
        return build(keys, settings, KEYLESS_METHOD_##method);                                                         \
    }

BUILD_BY(AUTO)
BUILD_BY(RIBBON)
BUILD_BY(SLOTS)
BUILD_BY(PEEL)
BUILD_BY(BBHASH)
BUILD_BY(ENTROPY)
BUILD_BY(CASCADE)

static size_t size_bytes(void *table) { return keyless_size_bytes(table); }

static inline uint64_t value_u64(const keyless_table *table, uint64_t key) {
    uint64_t value;
    keyless_get_u64(table, key, &value);
    return value;
}

static inline uint64_t value_bytes(const keyless_table *table, const void *key, size_t size) {
    uint64_t value;
    keyless_get_bytes(table, key, size, &value);
    return value;
}

/* The loops and batches of one kind of table. `single` and `many` begin the names of its calls, and the rest are the
 * last arguments of `many`. */
#define LOOKUPS(kind, single, many, ...)                                                                               \
    static uint64_t loop_##kind##_INTEGERS(void *table, const bench_keys *keys) {                                      \
        uint64_t sum = 0;                                                                                              \
        for (const uint64_t *key = keys->integers, *end = key + keys->count; key != end; key++)                        \
            sum += single##_u64(table, *key);                                                                          \
        return sum;                                                                                                    \
    }                                                                                                                  \
    static uint64_t loop_##kind##_STRINGS(void *table, const bench_keys *keys) {                                       \
        uint64_t sum = 0;                                                                                              \
        for (const keyless_bytes *key = keys->strings, *end = key + keys->count; key != end; key++)                    \
            sum += single##_bytes(table, key->data, key->size);                                                        \
        return sum;                                                                                                    \
    }                                                                                                                  \
    static void batch_##kind##_INTEGERS(void *table, const bench_keys *keys, uint64_t *answers) {                      \
        many##_u64(table, keys->integers, keys->count, __VA_ARGS__);                                                   \
    }                                                                                                                  \
    static void batch_##kind##_STRINGS(void *table, const bench_keys *keys, uint64_t *answers) {                       \
        many##_bytes(table, keys->strings, keys->count, __VA_ARGS__);                                                  \
    }

LOOKUPS(BIJECTION, keyless_index, keyless_index_many, answers)
LOOKUPS(MEMBERSHIP, keyless_contains, keyless_contains_many, (bool *)answers)
LOOKUPS(VALUES, value, keyless_get_many, answers, NULL)

static void destroy(void *table) { keyless_free(table); }

#define ONE_SORT(name, method, kind, sort)                                                                             \
    {                                                                                                                  \
        name, BENCH_##sort, BENCH_##kind, build_##method, size_bytes, loop_##kind##_##sort, batch_##kind##_##sort,     \
            destroy, NULL                                                                                              \
    }
#define BOTH_SORTS(name, method, kind) ONE_SORT(name, method, kind, INTEGERS), ONE_SORT(name, method, kind, STRINGS)
#define FILTER_AND_MAP(name, method) BOTH_SORTS(name, method, MEMBERSHIP), BOTH_SORTS(name, method, VALUES)

static const bench_contender contenders[] = {
    BOTH_SORTS("keyless", AUTO, BIJECTION),
    FILTER_AND_MAP("keyless", AUTO),
    FILTER_AND_MAP("keyless-ribbon", RIBBON),
    FILTER_AND_MAP("keyless-slots", SLOTS),
    FILTER_AND_MAP("keyless-peel", PEEL),
    BOTH_SORTS("keyless-bbhash", BBHASH, BIJECTION),
    BOTH_SORTS("keyless-entropy", ENTROPY, VALUES),
    BOTH_SORTS("keyless-cascade", CASCADE, VALUES),
    {"keyless-exclude", BENCH_INTEGERS, BENCH_MEMBERSHIP, bench_build_excluding, size_bytes, loop_MEMBERSHIP_INTEGERS,
     batch_MEMBERSHIP_INTEGERS, destroy, NULL},
};
BENCH_CONTENDERS(contenders)
