// A run of keys or values in someone else's memory (NumPy's, Arrow's, or that of Python strings), which any thread can
// read without the GIL.
#ifndef ITEMS_H
#define ITEMS_H

#include "column_types.h"

// NumPy's arrays need not be aligned.
#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

enum { MILLISECONDS_PER_DAY = 86400000, UUID_BYTES = 16 };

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
    item_type wanted;        // what reading gives
    keyless_column type;     // of the items that reading gives as ITEM_TYPED; the view's may be narrower or wider
    bool is_in_milliseconds; // these are dates, which reading gives in days
    const bool *is_null;     // for each item, or NULL if none is
} item_run;

item_view view_of_numbers(item_type type, const void *data, size_t width, ptrdiff_t stride);

// A view of the items of a keyless_array.
item_view view_of_type(const keyless_column *type, const void *data);

// An int, float, bool, str or bytes. The package makes dates and times from their ints, and the rest from their bytes.
PyObject *item_object(const item_view *view, size_t index);

// Returns the run's own memory if that is already an array of what reading would give, and else NULL.
const void *plain_items(const item_run *run);

enum { BLOCK = 1024 };

// Gives up to BLOCK numbers, from the run's own memory or from `room`.
const uint64_t *read_numbers(const item_run *run, size_t begin, size_t count, uint64_t *room);

// Keeps the lowest `size` bytes of each word.
void narrow_words(const uint64_t *restrict words, size_t count, size_t size, void *restrict into);

// Room for the items of one run. It is on the heap, since the library needs most of a small stack. Start with zeros.
typedef struct block {
    void *items;
    char *text; // in the same allocation
    size_t size;
} block;

// Gives up to BLOCK items, as uint64_t, as keyless_bytes or of the run's type. On failure it sets `error` and returns
// NULL.
const void *read_block(const item_run *run, size_t begin, size_t count, block *room, keyless_error *error);

static inline void free_block(block *room) { free(room->items); }

static inline void free_blocks(block *rooms, size_t count) {
    for (size_t i = 0; i < count; i++) free_block(rooms + i);
}

// The columns of some keys or values, which are equal in length. Either all are wanted as ITEM_TYPED, or there is one.
typedef struct run_list {
    const item_run **runs;
    size_t count, rows;
} run_list;

// Whether the library's _u64 or _bytes calls can take them.
static inline bool are_plain_items(const run_list *list) {
    return list->runs[0]->wanted != ITEM_TYPED && !list->runs[0]->is_null;
}

// As read_block, with a room and an array for each run.
bool read_arrays(const run_list *list, size_t begin, size_t count, block *rooms, keyless_array *arrays,
                 keyless_error *error);

#endif
