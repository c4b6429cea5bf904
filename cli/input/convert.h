/* Checks the fields of text records against the key and value types, and parses those that are numbers. */
#ifndef KEYLESS_CLI_CONVERT_H
#define KEYLESS_CLI_CONVERT_H

#include "input/chunk.h"

/* On failure, the chunk keeps the records before the first fault. */
bool convert_records(input_chunk *chunk, problem *why);

/* Does the same for one key that is looked up. `number` is set for a key of type int. */
bool convert_key(keyless_bytes key, keyless_key_type type, uint64_t *number, problem *why);

/* Does the same for one numeric value that is set. */
bool convert_value(keyless_bytes value, keyless_value_type type, uint64_t *number, problem *why);

/* Returns the advice to skip a faulty field's line as a header, if the field is a word on the first line. Otherwise it
 * returns "", since the advice would lose a record. */
const char *header_advice(const input_options *options, keyless_bytes field, uint64_t place);

#endif
