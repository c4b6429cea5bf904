/* Generated records. A key is a function of its id, and distinct ids give distinct keys. */
#ifndef TESTS_RECORDS_H
#define TESTS_RECORDS_H

#include <stdlib.h>

#include "cases.h"

/* Like cmocka's assertions, but with a message, cheap in a long loop, and known to the analyser not to return. */
#define REQUIRE(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            print_error(__VA_ARGS__);                                                                                  \
            print_error("\n");                                                                                         \
            fail();                                                                                                    \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Ids from here on are never members. */
#define FIRST_STRANGER (UINT64_C(1) << 40)

enum { MAX_TEXT_KEY = 24 };

typedef struct records {
    size_t count;
    uint64_t *keys_u64;             /* NULL unless the keys are integers */
    keyless_bytes *keys_bytes;      /* NULL unless they are strings */
    char *text;                     /* MAX_TEXT_KEY bytes for each string key */
    uint64_t *values;               /* NULL unless the case is a map */
    const keyless_bytes *strings;   /* set by a test, and not freed: they are built in place of `values` */
    const struct records *excluded; /* likewise: they are fed after these, as excluded keys */
    const struct frame *frame;      /* likewise, in place of `values`; see frames.h */
    uint64_t value_mask;            /* what set_record keeps of a value */
} records;

/* Zeroed memory, or an abort. */
void *allocate(size_t count, size_t size);

/* A bijection whose results look random. */
uint64_t scramble(uint64_t number);

/* The value that a key has unless a test gives it another. */
uint64_t value_of(uint64_t id);

/* The records with ids from `first_id` on, with the key sort and the values that the options call for. */
records make_records(const keyless_options *options, uint64_t first_id, size_t count);
void set_record(records *set, size_t position, uint64_t id, uint64_t value);
void free_records(records *set);

/* The records from `start` on as a batch with no places. */
keyless_batch batch_of(const records *set, size_t start, size_t count);

/* Passes records to a builder. */
typedef struct feed {
    const records *set;
    size_t batch_size; /* default: 1000 */
    unsigned threads;  /* default: only the caller's. With more, batches arrive in any order, with their places. */
    unsigned reads;    /* how often it has been read */
} feed;

keyless_status read_feed(void *context, keyless_builder *builder, keyless_error *error);
keyless_source source_of(feed *input, bool repeatable);

#endif
