/* Tells the decoder which line breaks of a CSV input are inside quotes. It runs before the heading has settled the
 * delimiter, so unless one is given or declared, a quote may open after any of the usual ones. */
#ifndef KEYLESS_CLI_QUOTES_H
#define KEYLESS_CLI_QUOTES_H

#include "input/input.h"

typedef struct quote_tracker {
    keyless_bytes comment;
    char delimiter;
    size_t mark_left;         /* bytes of the byte-order mark */
    size_t column, prefix;    /* the record's bytes so far, and how many of them match the comment's prefix */
    bool may_open, is_quoted; /* for the next byte */
} quote_tracker;

/* `head` is the start of the input. */
quote_tracker quotes_start(const input_options *options, keyless_bytes head);

/* Takes the input's next byte, and tells whether it leaves a quote open. Either line break ends a record. */
bool quotes_pass(quote_tracker *tracker, char byte);

#endif
