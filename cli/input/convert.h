/* Checks the fields of text records against the key and value types, and parses those that are not strings. */
#ifndef KEYLESS_CLI_CONVERT_H
#define KEYLESS_CLI_CONVERT_H

#include "input/chunk.h"

/* On failure, the chunk keeps the records before the first fault. */
bool convert_records(input_chunk *chunk, problem *why);

/* The room for one record that is given as arguments. */
typedef struct lone_record {
    records record;
    keyless_bytes fields[MOST_KEY_COLUMNS];
    keyless_array arrays[MOST_KEY_COLUMNS];
    uint64_t items[MOST_KEY_COLUMNS][2], value;
} lone_record;

/* Does the same for one key, which has tabs between its columns. Even on failure, the record has the key's text. */
bool convert_key(const input_options *options, keyless_bytes key, lone_record *room, problem *why);

/* Does the same for the record's value, which is one number. */
bool convert_value(const input_options *options, keyless_bytes value, lone_record *room, problem *why);

/* Returns the advice to skip a faulty field's line as a header, if the field is a word on the first line. Otherwise it
 * returns "", since the advice would lose a record. */
const char *header_advice(const input_options *options, keyless_bytes field, uint64_t place);

#endif
