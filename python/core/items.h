// A run of keys or values in someone else's memory (NumPy's, Arrow's, or that of Python strings), which any thread can
// read without the GIL.
#ifndef ITEMS_H
#define ITEMS_H

#include "objects.h"

typedef enum item_layout {
    LAYOUT_64,
    LAYOUT_SIGNED,   // of 1, 2 or 4 bytes
    LAYOUT_UNSIGNED, // likewise
    LAYOUT_FLOAT32,
    LAYOUT_FLOAT16,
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
    item_type type;
    const char *data;
    ptrdiff_t stride;
    size_t width, first; // item i is at data + (first + i) * stride
    const void *const *buffers;
    bool is_big_endian;
} item_view;

typedef struct item_run {
    size_t count;
    item_view items;
    item_view indexes; // into the items, if `is_indexed`
    bool is_indexed;
    item_type wanted; // what reading gives
} item_run;

item_view view_of_numbers(item_type type, const void *data, size_t width, ptrdiff_t stride);

// Strings have no dtype, and give KEYLESS_DTYPE_DEFAULT.
keyless_dtype dtype_of_view(const item_view *view);

// Returns the run's own memory if that is already an array of what reading would give, and else NULL.
const void *plain_items(const item_run *run);

enum { BLOCK = 1024 };

// Gives up to BLOCK numbers, from the run's own memory or from `room`.
const uint64_t *read_numbers(const item_run *run, size_t begin, size_t count, uint64_t *room);

// Room for the items of one run. It is on the heap, since the library needs most of a small stack. Start with zeros.
typedef struct block {
    void *items;
    char *text;
} block;

// Gives up to BLOCK items, as uint64_t or keyless_bytes. On failure it sets `error` and returns NULL.
const void *read_block(const item_run *run, size_t begin, size_t count, block *room, keyless_error *error);

static inline void free_block(block *room) {
    free(room->items);
    free(room->text);
}

#endif
