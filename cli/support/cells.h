/* The text of one item of a column, for every type but the strings. An item is laid out as in a keyless_array. */
#ifndef KEYLESS_CLI_CELLS_H
#define KEYLESS_CLI_CELLS_H

#include "support/numbers.h"

static inline bool holds_strings(const keyless_column *type) {
    const keyless_dtype dtype = type->dtype;
    return dtype == KEYLESS_DTYPE_TEXT || dtype == KEYLESS_DTYPE_BYTES || dtype == KEYLESS_DTYPE_HEX ||
           dtype == KEYLESS_DTYPE_KMER;
}

static inline bool holds_integers(const keyless_column *type) {
    return type->dtype >= KEYLESS_DTYPE_INT8 && type->dtype <= KEYLESS_DTYPE_UINT64;
}

static inline bool holds_floats(const keyless_column *type) {
    return type->dtype >= KEYLESS_DTYPE_FLOAT16 && type->dtype <= KEYLESS_DTYPE_FLOAT64;
}

static inline bool has_time_zone(const keyless_column *type) { return type->time_zone && *type->time_zone; }

/* The text is not empty. */
typedef parse_result cell_parser(const keyless_column *type, keyless_bytes text, void *item);

cell_parser *value_parser(const keyless_column *type);

/* A key of type int64 is taken modulo 2^64. */
cell_parser *key_parser(const keyless_column *type);

/* It may write to all of cell_room's bytes, and returns the end of the text. */
typedef char *cell_printer(const keyless_column *type, const void *item, char *out);

cell_printer *printer_for(const keyless_column *type);

static inline size_t cell_room(const keyless_column *type) { return ((size_t)type->length + 1) * NUMBER_ROOM; }

/* Returns how a cell of the type is written, for a message; or NULL if that is plain from its name. */
const char *example_of(const keyless_column *type);

#endif
