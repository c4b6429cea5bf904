/* The look-ups of keyless's contenders. They are calls into the library, unless keyless_inline.h was included first. */
#ifndef BENCH_LOOKUPS_H
#define BENCH_LOOKUPS_H

#include "build.h"

/* The file that includes this one defines these: the table to ask in place of a built one, and the end of both. */
static const keyless_table *reader_of(void *built);
static void destroy(void *built);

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

/* The loops, chains and batches of one kind of table. `single` and `many` begin the names of its calls, and the rest
 * are the last arguments of `many`. */
#define LOOKUPS(kind, single, many, ...)                                                                               \
    static uint64_t loop_##kind##_INTEGERS(void *built, const bench_keys *keys) {                                      \
        const keyless_table *table = reader_of(built);                                                                 \
        uint64_t sum = 0;                                                                                              \
        for (const uint64_t *key = keys->integers, *end = key + keys->count; key != end; key++)                        \
            sum += single##_u64(table, *key);                                                                          \
        return sum;                                                                                                    \
    }                                                                                                                  \
    static uint64_t loop_##kind##_STRINGS(void *built, const bench_keys *keys) {                                       \
        const keyless_table *table = reader_of(built);                                                                 \
        uint64_t sum = 0;                                                                                              \
        for (const keyless_bytes *key = keys->strings, *end = key + keys->count; key != end; key++)                    \
            sum += single##_bytes(table, key->data, key->size);                                                        \
        return sum;                                                                                                    \
    }                                                                                                                  \
    static uint64_t chain_##kind##_INTEGERS(void *built, const bench_keys *keys, uint64_t zero) {                      \
        const keyless_table *table = reader_of(built);                                                                 \
        uint64_t answer = 0;                                                                                           \
        for (const uint64_t *key = keys->integers, *end = key + keys->count; key != end; key++)                        \
            answer = single##_u64(table, key[answer & zero]);                                                          \
        return answer;                                                                                                 \
    }                                                                                                                  \
    static uint64_t chain_##kind##_STRINGS(void *built, const bench_keys *keys, uint64_t zero) {                       \
        const keyless_table *table = reader_of(built);                                                                 \
        uint64_t answer = 0;                                                                                           \
        for (const keyless_bytes *key = keys->strings, *end = key + keys->count; key != end; key++)                    \
            answer = single##_bytes(table, key[answer & zero].data, key[answer & zero].size);                          \
        return answer;                                                                                                 \
    }                                                                                                                  \
    static void batch_##kind##_INTEGERS(void *built, const bench_keys *keys, uint64_t *answers) {                      \
        many##_u64(reader_of(built), keys->integers, keys->count, __VA_ARGS__);                                        \
    }                                                                                                                  \
    static void batch_##kind##_STRINGS(void *built, const bench_keys *keys, uint64_t *answers) {                       \
        many##_bytes(reader_of(built), keys->strings, keys->count, __VA_ARGS__);                                       \
    }

LOOKUPS(BIJECTION, keyless_index, keyless_index_many, answers)
LOOKUPS(MEMBERSHIP, keyless_contains, keyless_contains_many, (bool *)answers)
LOOKUPS(VALUES, value, keyless_get_many, answers, NULL)

#define ONE_SORT(name, build, kind, sort)                                                                              \
    {name,                                                                                                             \
     BENCH_##sort,                                                                                                     \
     BENCH_##kind,                                                                                                     \
     bench_build_##build,                                                                                              \
     bench_table_bytes,                                                                                                \
     loop_##kind##_##sort,                                                                                             \
     batch_##kind##_##sort,                                                                                            \
     destroy,                                                                                                          \
     NULL,                                                                                                             \
     chain_##kind##_##sort}
#define BOTH_SORTS(name, method, kind) ONE_SORT(name, method, kind, INTEGERS), ONE_SORT(name, method, kind, STRINGS)
#define FILTER_AND_MAP(name, method) BOTH_SORTS(name, method, MEMBERSHIP), BOTH_SORTS(name, method, VALUES)

#define EVERY_METHOD(name)                                                                                             \
    BOTH_SORTS(name, AUTO, BIJECTION), FILTER_AND_MAP(name, AUTO), FILTER_AND_MAP(name "-ribbon", RIBBON),             \
        FILTER_AND_MAP(name "-slots", SLOTS), FILTER_AND_MAP(name "-peel", PEEL),                                      \
        BOTH_SORTS(name "-bbhash", BBHASH, BIJECTION), BOTH_SORTS(name "-entropy", ENTROPY, VALUES),                   \
        BOTH_SORTS(name "-cascade", CASCADE, VALUES), BOTH_SORTS(name "-split", SPLIT, BIJECTION)

#endif
