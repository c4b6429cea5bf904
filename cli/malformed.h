/* Errors for a query that cannot be a key of the table. Calling it absent would be a wrong answer to what was meant. */
#ifndef KEYLESS_CLI_MALFORMED_H
#define KEYLESS_CLI_MALFORMED_H

#include "input/format.h"

/* Whether the table's keys are text that stands for something else, which keyless_check_keys can check. */
static inline bool has_encoded_keys(const keyless_table *table) {
    const keyless_key_type type = keyless_describe(table)->key_type;
    return type == KEYLESS_KEY_HEX || type == KEYLESS_KEY_KMER;
}

/* Returns the position of the first malformed key, or the number of records. Given `skipped`, it adds the number of
 * malformed keys to that instead of stopping at one. Empty keys are missing, not malformed. */
size_t find_malformed(const keyless_table *table, const records *queries, const bool *found, uint64_t *skipped);

/* These take a key that keyless_check_keys refuses. They set a message with advice, and return false. */
bool refuse_malformed_record(const input_chunk *chunk, size_t index, problem *why);
bool refuse_malformed_argument(const keyless_table *table, keyless_bytes key, problem *why);

#endif
