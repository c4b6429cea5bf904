/* What a contender gives to the harness, which makes the keys, keeps the time and checks the answers for all of them.
 * peers/src/contender.rs mirrors these types. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include <keyless.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_sort {
    BENCH_INTEGERS,
    BENCH_STRINGS,
} bench_sort;

/* Borrowed keys. The array of the other sort is NULL. */
typedef struct bench_keys {
    const uint64_t *integers;
    const keyless_bytes *strings;
    size_t count;
} bench_keys;

typedef struct bench_settings {
    size_t threads;
    size_t table_bytes; /* the size of the floor's array */
    /* A map has value bits, a filter only check bits, and a minimal perfect hash neither. */
    size_t check_bits;
    size_t value_bits;
    bool is_mutable;
    /* A map's values in the order of its keys; and, if value_bits is 8, 16 or 32, the same as integers of that width.
     */
    const uint64_t *values;
    const void *narrow_values;
    /* For BBHash, where 0 is the default. The crates have no use for these, and their mirror ends before them. */
    size_t gamma;
    size_t rank_interval;
    bool no_spill;
    /* A filter whose members are the keys with value 1. The others, with value 0, are excluded. */
    bool has_exclusions;
} bench_settings;

/* What the answers to members are checked against. */
typedef enum bench_promise {
    BENCH_BIJECTION,  /* each number in [0, n) once */
    BENCH_MEMBERSHIP, /* 1, and 0 for another key. A batch writes an array of bool to the start of `answers`. */
    BENCH_VALUES,     /* the key's value and, with check bits, KEYLESS_ABSENT for another key */
    BENCH_NO_PROMISE,
} bench_promise;

typedef struct bench_contender {
    const char *name;
    bench_sort sort;
    bench_promise promise;
    /* Returns a table that is ready to answer, or NULL. */
    void *(*build)(const bench_keys *keys, const bench_settings *settings);
    size_t (*size_bytes)(void *table);
    /* Looks the keys up one at a time, and returns the sum of the answers. */
    uint64_t (*loop)(void *table, const bench_keys *keys);
    /* NULL for a contender with no batch interface. */
    void (*batch)(void *table, const bench_keys *keys, uint64_t *answers);
    void (*destroy)(void *table);
    /* NULL for one that accepts any. Contenders may share a name: the first that suits the settings runs. */
    bool (*accepts)(const bench_settings *settings);
    /* Looks up key number i + (last answer & zero) for each i, and returns the last answer. The compiler cannot know
     * that `zero` is 0, so each look-up waits for the one before. NULL for a contender whose latency is not timed. */
    uint64_t (*chain)(void *table, const bench_keys *keys, uint64_t zero);
} bench_contender;

/* Each program defines this: its contender number `index`, or NULL past the last. */
const bench_contender *bench_contender_at(size_t index);

/* Defines bench_contender_at over an array. */
#define BENCH_CONTENDERS(array)                                                                                        \
    const bench_contender *bench_contender_at(size_t index) {                                                          \
        return index < sizeof(array) / sizeof((array)[0]) ? &(array)[index] : NULL;                                    \
    }

#ifdef __cplusplus
}
#endif

#endif
