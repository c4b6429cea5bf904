/* The quotes of format `csv`, by RFC 4180: a field that starts with a quote runs to the next quote that is not doubled,
 * and may hold delimiters and line breaks. As in spreadsheets, a quote within any other field is an ordinary character.
 */
#ifndef KEYLESS_CLI_QUOTES_H
#define KEYLESS_CLI_QUOTES_H

#include "support/bytes.h"

#define USUAL_DELIMITERS ",;\t|"

/* Returns the C of Excel's line `sep=C`, which may be in quotes, or 0. */
char declared_delimiter(keyless_bytes line);

/* Follows text that arrives a block at a time, to tell which of its line breaks end records. */
typedef struct quote_tracker {
    keyless_bytes comment;
    char delimiter;           /* while it is 0, a quote may open after any of the usual ones */
    char line_end;            /* ends a record, as a line feed always does */
    size_t matched;           /* bytes of the comment's prefix that the record starts with, or SIZE_MAX if it differs */
    bool may_open, is_quoted; /* for the next byte */
} quote_tracker;

static inline quote_tracker quotes_start(keyless_bytes comment, char delimiter, char line_end) {
    return (quote_tracker){comment, delimiter, line_end, .may_open = true};
}

/* Takes the next byte, and tells whether it leaves a quote open. */
bool quotes_pass(quote_tracker *tracker, char byte);

/* Takes many bytes, which a scanner may read, and returns the end of the last record that ends in them, or NULL. */
const char *quotes_pass_all(quote_tracker *tracker, const char *start, const char *end);

/* Whether a field of no bytes was written as "". It then starts at its closing quote. */
static inline bool is_quoted_empty(keyless_bytes field) { return *(const char *)field.data == '"'; }

/* Returns the quote that closes the field, or NULL. Content with doubled quotes is rewritten at `*spare`. */
const char *unquote(const char *opening, const char *end, char **spare, keyless_bytes *content);

#endif
