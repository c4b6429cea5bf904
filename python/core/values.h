// The type Values: one column of a batch's answers, in Arrow's layout. Arrow's consumers share its memory, and may give
// that up on any thread, so no Python object owns it.
#ifndef VALUES_H
#define VALUES_H

#include "items.h"

typedef struct values {
    atomic_size_t references;
    keyless_column type; // with its own copies of the strings
    size_t count;
    atomic_size_t nulls;
    uint8_t *validity;
    char *items; // bits for booleans, and offsets or views for strings
    // For strings: each block has a buffer of text, until offsets have theirs joined into one.
    bool has_views;
    size_t texts;
    char **text;
    int64_t *text_sizes;
} values;

// The object owns one reference to `*content`, whose items are still to be stored.
PyObject *new_values(const keyless_column *type, size_t count, bool has_views, values **content);

// Raises and gives NULL for an object of another type.
values *values_of(PyObject *object);

void release_values(values *self);

// Where the items of the block that starts at `at` belong, if they need no conversion. Otherwise NULL.
void *place_of_block(const values *self, size_t at);

// Takes a block as keyless_read_column gives it, which may be in its place already. Any threads may store blocks.
void store_block(values *self, size_t at, size_t count, const void *items, const bool *is_null, keyless_error *error);

// Follows the last block. It raises if it fails.
bool finish_values(values *self, unsigned threads);

bool add_values(PyObject *module);

#endif
