// A run of keys or values in someone else's memory (NumPy's, Arrow's, or that of Python strings), which any thread can
// read without the GIL.
#ifndef COLUMN_H
#define COLUMN_H

#include "objects.h"

typedef enum item_layout {
    LAYOUT_64,
    LAYOUT_SIGNED,   // of 1, 2 or 4 bytes
    LAYOUT_UNSIGNED, // likewise
    LAYOUT_FLOAT32,
    LAYOUT_BITS,
    LAYOUT_STRINGS,    // keyless_bytes
    LAYOUT_FIXED,      // `width` bytes
    LAYOUT_PADDED,     // the same, less trailing zeros
    LAYOUT_UCS4,       // code points, less trailing zeros
    LAYOUT_OFFSETS_32, // into buffers[0]
    LAYOUT_OFFSETS_64,
    LAYOUT_VIEWS, // Arrow's, into `buffers`
} item_layout;

typedef struct item_view {
    item_layout layout;
    item_sort sort;
    const char *data;
    ptrdiff_t stride;
    size_t width, first; // item i is at data + (first + i) * stride
    const void *const *buffers;
} item_view;

typedef struct column {
    PyObject base;
    size_t count;
    item_view items;
    item_view indexes; // into the items, if `is_indexed`
    bool is_indexed;
    item_sort wanted; // what reading gives
    PyObject *owner;
    void *memory;
    Py_buffer buffer;
} column;

extern PyTypeObject *column_type;

// Holds a reference to `owner`. The caller fills in the rest.
column *new_column(PyObject *owner, size_t count);

// A converter for PyArg_ParseTuple's "O&". None gives NULL.
int to_column(PyObject *object, void *result);

item_view view_of_numbers(item_sort sort, const void *data, size_t width, ptrdiff_t stride);

// The column's own memory, if that is an array of what reading would give; else NULL.
const void *plain_items(const column *self);

enum { BLOCK = 1024 };

// Start with `text` NULL, and free it at the end.
typedef struct block {
    union {
        uint64_t words[BLOCK];
        keyless_bytes strings[BLOCK];
    };
    char *text;
} block;

// Gives up to BLOCK items, as uint64_t or keyless_bytes. On failure it sets `error` and returns NULL.
const void *read_block(const column *self, size_t begin, size_t count, block *into, keyless_error *error);

// Several threads may report to one.
typedef struct first_error {
    _Atomic bool is_set;
    keyless_error error;
} first_error;

// Keeps the error if it is one and the first, and returns whether there was none.
bool note_error(first_error *first, const keyless_error *error);

#endif
