// Single keys and values, to and from Python objects. A conversion that fails has raised.
#ifndef OBJECTS_H
#define OBJECTS_H

#include "core.h"

// What items are, or should be. The value types keep their numbers.
typedef enum item_sort {
    SORT_UINT = KEYLESS_VALUE_UINT,
    SORT_INT = KEYLESS_VALUE_INT,
    SORT_FLOAT = KEYLESS_VALUE_FLOAT,
    SORT_TEXT = KEYLESS_VALUE_TEXT,
    SORT_BYTES = KEYLESS_VALUE_BYTES,
    SORT_LETTERS, // text or bytes
    SORT_WORD,    // an integer key, signed or not
} item_sort;

static inline bool is_string(item_sort sort) { return sort >= SORT_TEXT && sort <= SORT_LETTERS; }

// As Python would name the type.
const char *sort_name(item_sort sort);

// Python reads unsigned integers fastest, but is slow to refuse a negative one. `saw_negative` starts false and
// remembers which to try first.
bool to_word(PyObject *object, uint64_t *word, bool *saw_negative);
bool to_value(PyObject *object, item_sort sort, uint64_t *value);

// The string lives as long as `*object`. One that could change is replaced by a new reference to a copy.
bool to_string(PyObject **object, item_sort sort, keyless_bytes *string);

// Changes an integer of sort `from` to sort `to`. Returns false, without raising, if that would change its value.
bool convert_integer(uint64_t *value, item_sort from, item_sort to);
bool fail_misfit(PyObject *value, item_sort sort);

PyObject *from_number(uint64_t number, item_sort sort);
PyObject *from_string(keyless_bytes string, item_sort sort);

#endif
