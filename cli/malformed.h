/* Errors for a query that cannot be a key of the table. Calling it absent would be a wrong answer to what was meant. */
#ifndef KEYLESS_CLI_MALFORMED_H
#define KEYLESS_CLI_MALFORMED_H

#include "table.h"

/* Whether a record's key is well formed. The reader has checked all but hex keys and k-mers, which the library does. */
bool check_key(const keyless_table *table, const records *queries, size_t index, keyless_error *reason);

/* Returns the position of the first malformed key, or the number of records. Given `skipped`, it adds the number of
 * malformed keys to that instead of stopping at one. Empty keys are missing, not malformed. */
size_t find_malformed(const keyless_table *table, const records *queries, answers given, uint64_t *skipped);

/* These take a key that check_key refuses. They set a message with advice, and return false. */
bool refuse_malformed_record(const input_chunk *chunk, size_t index, problem *why);
bool refuse_malformed_argument(const keyless_table *table, const records *key, problem *why);

#endif
