/* The one place that decides how an input is laid out: its format, its delimiter, its header and the width of its rows.
 * Options come first, then a known extension, and then the content. What could be read in two ways is refused, with the
 * option that settles it. */
#ifndef KEYLESS_CLI_LAYOUT_H
#define KEYLESS_CLI_LAYOUT_H

#include "input/head.h"

/* Gives the input the format that its name or the options suggest. For k-mers, it looks at the first bytes to see
 * whether they are sequences. Binary inputs and sequences need no more than this. */
bool start_layout(const input_set *set, input *source, problem *why);

/* Returns the delimiter that the head declares in a line `sep=C`, if that is the first line of what may be CSV; or 0.
 */
char find_declared_delimiter(const head *text);

typedef struct layout {
    const format *format;
    char delimiter; /* a line feed if there are no columns */
    columns columns;
    keyless_bytes header; /* with its line end; the records follow it. Empty if there is none */
    size_t titles;        /* rows above it */
    bool is_provisional;  /* it rests on a single row of one column, which may have been a title */
} layout;

typedef enum layout_result {
    LAYOUT_DECIDED,
    LAYOUT_NEEDS_MORE,
    LAYOUT_IS_BLANK, /* the head has only blank rows, and the header has yet to come */
    LAYOUT_REFUSED,
} layout_result;

/* A complete head never needs more. `why` is set only for a refusal. `room` is for columns_parse. */
layout_result decide_layout(const head *text, chosen_column *room, layout *found, problem *why);

#endif
