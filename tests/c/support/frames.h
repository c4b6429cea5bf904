/* Generated columns of values, for the maps that have them. A record's items are a function of its `values` word. */
#ifndef TESTS_FRAMES_H
#define TESTS_FRAMES_H

#include "tables.h"

enum { MOST_FRAME_COLUMNS = 24 };

/* `variety` is the number of distinct items, or 0 for any. One in `null_every` is null, or none if that is 0. */
typedef struct frame_column {
    keyless_column type;
    uint64_t variety;
    unsigned null_every;
} frame_column;

typedef struct frame {
    unsigned count;
    keyless_column types[MOST_FRAME_COLUMNS];
    keyless_array arrays[MOST_FRAME_COLUMNS];
    char *text[MOST_FRAME_COLUMNS];
} frame;

/* Gives the records a frame, which is built in place of their values, and describes it in the options. */
frame *add_frame(records *set, keyless_options *options, const frame_column *columns, unsigned count);
void free_frame(frame *made);

/* The arrays from item `start` on. They last until this thread's next call. */
const keyless_array *slice_frame(const frame *whole, size_t start);

/* Checks that each of the records is present, with its items. */
void assert_holds_frame(const keyless_table *table, const records *set);

#endif
