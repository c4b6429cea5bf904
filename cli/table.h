/* What the commands that read a table share. */
#ifndef KEYLESS_CLI_TABLE_H
#define KEYLESS_CLI_TABLE_H

#include "input/format.h"

/* On failure, why->library has the status. */
bool open_table(const char *path, bool verify, keyless_table **table, problem *why);

/* Gives `options` the table's key type and, if they are for a map, its value type. The user may only repeat them. */
bool adopt_table_types(input_options *options, const keyless_table *table, problem *why);

/* Of the whole file; 0 for an empty table. */
double bits_per_key(const keyless_table *table);

/* "2^-32", or "1". */
typedef struct rate_name {
    char text[16];
} rate_name;
rate_name name_fp_rate(const keyless_table *table);

/* For each record: a map's value, an mphf's number or a filter's 1 or 0, and whether the key is present. */
typedef struct answers {
    uint64_t *values;
    bool *found;
} answers;

/* Looks up all the keys in one batch. The result lives in `storage`. */
answers look_up(const keyless_table *table, const records *queries, buffer *storage);

/* The same, when only presence matters. */
bool *look_up_presence(const keyless_table *table, const records *queries, buffer *storage);

static inline bool is_blank(const records *queries, size_t index) {
    return queries->keys && !queries->keys[index].data;
}

/* A record's key as it was written. A binary one is printed into `digits`, which has NUMBER_ROOM bytes. */
keyless_bytes key_as_text(const records *queries, size_t index, char *digits);

#endif
