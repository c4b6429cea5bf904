/* The start of a text input, and what its rows look like under one delimiter or another. layout.h draws the
 * conclusions. */
#ifndef KEYLESS_CLI_HEAD_H
#define KEYLESS_CLI_HEAD_H

#include "input/rows.h"

/* An input is judged by its first row and those that follow within these limits, however its bytes arrive. */
enum { HEAD_SIZE = 64 << 10, HEAD_ROWS = 100 };

typedef struct head {
    const input_set *set;
    const input *source;
    const char *start, *end; /* whole lines, which a scanner may read */
    uint64_t place;          /* of `start` */
    char declared_delimiter; /* by an earlier line, or 0 */
    bool is_live;            /* a pipe of queries: only the first row counts, so that it can be answered at once */
    bool is_complete;        /* no more can be read */
} head;

uint64_t place_in_head(const head *text, const void *byte);

/* Works like `fail`, for a line of the head. */
#define refuse(text, line, why, ...) fail_at(why, (text)->set, place_in_head(text, (line).data), __VA_ARGS__)

/* Whether the head has all that is judged, so that more of the input could not change the outcome. */
bool is_ready(const head *text);

/* Returns the end of the empty lines and comments at the start. */
const char *skip_preamble(const head *text);

/* Iterates over the rows that are not comments or lines of spaces. Set the first four fields, zero the rest, and free
 * it. */
typedef struct row_walk {
    const head *text;
    char delimiter;
    bool has_quotes;
    const char *next;
    size_t rows; /* so far */
    row row;
    const keyless_bytes *fields; /* they last until the next row */
    size_t count;
    buffer field_storage, spare;
} row_walk;

bool next_row(row_walk *walk);
void row_walk_free(row_walk *walk);

/* Counts of the rows by how one delimiter splits them. */
typedef struct split_counts {
    size_t rows;
    size_t holding; /* rows that hold it outside quotes */
    size_t split;   /* those of them in which it may separate columns */
    size_t leading; /* rows before the first of those */
    size_t tabular; /* split rows in which it cannot be explained as part of a sentence, a time, a URL or a path */
    size_t quoted;  /* rows that start and end with a quote */
    /* Of the rows that hold it or are quoted, those that the table holds as a whole, and those of which it holds a
     * field. */
    size_t member_lines, member_fields;
    keyless_bytes first, first_quoted; /* rows */
} split_counts;

/* A colon or a space splits only a row that starts with a hex digest. */
split_counts count_splits(const head *text, char delimiter, bool has_quotes);

#endif
