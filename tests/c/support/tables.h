/* Building tables, and the checks on them that many tests share. */
#ifndef TESTS_TABLES_H
#define TESTS_TABLES_H

#include "records.h"

/* Enough keys for a build to have several parts. */
enum { MANY_KEYS = 700000 };

/* For a call that is passed `&error`. */
#define ASSERT_OK(call)                                                                                                \
    do {                                                                                                               \
        keyless_error error = {0};                                                                                     \
        REQUIRE((call) == KEYLESS_OK, "%s: %s", #call, error.message);                                                 \
    } while (0)

/* Checks that a call failed in this way, and that it said why in one line. */
void assert_failure(keyless_status status, const keyless_error *error, keyless_status expected);
void assert_mentions(const char *text, const char *part);

/* Builds from arrays, from a source, or through the streaming builder. */
keyless_status try_build(const keyless_options *options, const records *set, keyless_table **table,
                         keyless_error *error);
keyless_table *build(const keyless_options *options, const records *set);
/* A table that is built and queried with KEYLESS_CPU=portable. */
keyless_table *build_portable(const keyless_options *options, const records *set);
keyless_table *build_from_source(const keyless_options *options, keyless_source source);
keyless_status try_stream(const keyless_options *options, feed *input, keyless_output *output, keyless_error *error);

/* Some generated records and their table. */
typedef struct sample {
    records set;
    keyless_table *table;
} sample;

sample make_sample(const keyless_options *options, size_t count);
sample make_portable_sample(const keyless_options *options, size_t count);
/* A table with every section that the case can have: a map gets string values, unless it is mutable. */
sample make_full_sample(const keyless_options *given, size_t count);
void free_sample(sample *subject);

/* Sets the value of the key at position `i`. */
keyless_status try_set(keyless_table *table, const records *keys, size_t i, uint64_t value, keyless_error *error);

typedef struct answers {
    bool *found;
    uint64_t *values; /* zero for a filter */
    size_t hits;
} answers;

/* Looks up all the keys in a batch, and checks that single look-ups agree. */
answers ask(const keyless_table *table, const records *keys);
void free_answers(answers *result);

/* Checks that the table has just these distinct records: each is present, a map gives its value, and an mphf numbers
 * them from 0 with no gap or repeat. */
void assert_holds(const keyless_table *table, const records *set);

/* Checks that the records build such a table, and returns its size. */
size_t assert_builds(const keyless_options *options, const records *set);

/* How many of these other keys are present. Checks that an mphf keeps them in [0, n). */
size_t count_false_positives(const keyless_table *table, const records *strangers);

/* Checks that other keys are present at the rate 2^-check_bits: 3/4 of that in a mutable `peel`, and at most that in a
 * `cascade` or a filter with exclusions. */
void assert_hits_meet_rate(const keyless_options *options, size_t hits, size_t trials, unsigned check_bits);
void assert_false_positive_rate(const keyless_table *table, const records *strangers, unsigned check_bits);
void assert_binomial(size_t hits, size_t trials, double rate);

/* The table's file, in memory of just that size, which the caller frees. */
uint8_t *serialize(const keyless_table *table);
bool same_bytes(const keyless_table *one, const keyless_table *other);

/* Checks that `table` has the bytes of `expected`, and frees it. */
void assert_same_and_free(keyless_table *table, const keyless_table *expected);

/* Checks that other threads, the portable CPU path, the reverse order, and a budget of `memory` bytes with and without
 * scratch files all give the bytes of `expected`. */
void assert_same_bytes_every_way(keyless_options options, const records *set, uint64_t memory,
                                 const keyless_table *expected);

#endif
