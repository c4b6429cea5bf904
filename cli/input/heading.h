/* What comes before the records of an input: Excel's `sep=` line, title rows and the header. The delimiter is settled
 * here too, by one row alone, so that a pipe gives what a file does and is never waited for. */
#ifndef KEYLESS_CLI_HEADING_H
#define KEYLESS_CLI_HEADING_H

#include "input/format.h"

#define USUAL_DELIMITERS ",;\t|"

/* While the delimiter is 0, any of the usual ones may be it. */
static inline bool is_delimiter(char byte, char delimiter) {
    return delimiter ? byte == delimiter : byte && strchr(USUAL_DELIMITERS, byte);
}

/* The C of a line `sep=C`, which may be in quotes, or 0. */
char declared_delimiter(keyless_bytes line);

typedef struct heading {
    bool is_pending;
    char delimiter;      /* 0 until it is known */
    size_t title_rows;   /* rows so far that lacked a named column */
    size_t most_matches; /* the names found in the best of them */
    problem miss;        /* what was wrong with that one */
} heading;

void heading_start(heading *top, const input_options *options, const format *kind);

/* While the heading is pending, takes what there is of it from the start of the chunk. */
bool take_heading(heading *top, chunk *piece, bool is_last_chunk, problem *why);

#endif
