/* Which columns hold the key and the value, for any format that has columns. */
#ifndef KEYLESS_CLI_COLUMNS_H
#define KEYLESS_CLI_COLUMNS_H

#include "input/options.h"
#include "support/problem.h"

enum { MOST_KEY_COLUMNS = KEYLESS_MOST_KEY_COLUMNS, MOST_COLUMNS = 65536 };

typedef struct chosen_column {
    keyless_bytes name; /* empty when it was given by number */
    size_t index;       /* from 0 */
} chosen_column;

/* Enough to recognise a header where joined files repeat it. */
typedef struct header_fingerprint {
    uint64_t mask, start; /* its first eight bytes at most, as a little-endian word; no word matches without a header */
    size_t size;
    uint64_t hash, unordered_hash; /* the second stays the same if the columns change places */
} header_fingerprint;

header_fingerprint fingerprint_header(keyless_bytes text);

typedef struct columns {
    chosen_column *chosen; /* the key's, and then the values' */
    size_t key_count;
    size_t count;
    keyless_bytes value_list;              /* all of a --value with commas, in case one column has that name */
    bool is_key_implied, is_value_implied; /* they are the first columns that are not otherwise chosen */
    bool must_use_all;                     /* a further column would make the implied choice a guess */
    size_t needed;                         /* the columns up to the last that is chosen */
    size_t least_width, most_width;        /* a row has at least this many columns, and fills at most that many */
    header_fingerprint header;
} columns;

static inline size_t count_value_columns(const columns *choice) { return choice->count - choice->key_count; }

/* Reads --key and --value, into room for as many columns as columns_room gives. The result is ready for use unless it
 * has names. */
size_t columns_room(const input_options *options);
bool columns_parse(columns *choice, const input_options *options, chosen_column *room, problem *why);
bool columns_have_names(const columns *choice);

/* A field has a name if they differ at most in surrounding spaces and the case of ASCII letters. These give the number
 * of names that the fields have, and the first column whose name they lack, or NULL. */
size_t columns_count_names(const columns *choice, const keyless_bytes *fields, size_t count);
const chosen_column *columns_find_missing(const columns *choice, const keyless_bytes *fields, size_t count);

/* Whether a field has a name that a table records. The name may be NULL or empty, and then no field has it. */
bool has_column_name(keyless_bytes field, const char *name);

/* Where no option chooses them, a header's fields with the names that a table records are its key, or its values.
 * The first tells whether the fields have each of the names once; the others then choose those columns. */
bool has_recorded_names(column_list recorded, const keyless_bytes *fields, size_t count);
void columns_name_key(columns *choice, column_list recorded);
void columns_name_values(columns *choice, column_list recorded);

/* Finds the named columns among a header's fields, which lack none. An exact match comes before others. `where` names
 * the header's place. */
bool columns_apply_header(columns *choice, const keyless_bytes *fields, size_t count, const char *where, problem *why);

#endif
