/* The formats that have columns. In `tsv`, each line is fields with one delimiter byte between them, and nothing is
 * quoted or escaped. `csv` has quotes too; see quotes.h. */
#ifndef KEYLESS_CLI_ROWS_H
#define KEYLESS_CLI_ROWS_H

#include "input/chunk.h"
#include "input/lines.h"
#include "input/quotes.h"
#include "support/scan.h"

extern const format FORMAT_TSV, FORMAT_CSV;

typedef struct row {
    keyless_bytes text; /* without its line end */
    const char *next;   /* the following row */
    size_t count;       /* fields */
    size_t filled;      /* fields up to the last that is not empty: spreadsheets pad rows with empty ones */
    size_t line_breaks; /* inside quotes */
    bool is_misquoted;  /* its last field goes on after the closing quote; the rest of the row was not read */
} row;

typedef struct splitter {
    scanner scan;    /* finds delimiters and line feeds */
    const char *end; /* of the text, after a line feed */
    char *spare;     /* for fields that are not a run of the text; unquoting takes no more room than the text */
} splitter;

static inline splitter splitter_start(const char *start, const char *end, char delimiter, char *spare) {
    return (splitter){scanner_start(start, '\n', delimiter), end, spare};
}

/* Reads the field whose quote is at `start`, and returns the delimiter or line feed after it, or NULL for a fault. */
static inline const char *split_quoted(splitter *text, const char *start, keyless_bytes *field, size_t *line_breaks) {
    char *spare = text->spare; /* a copy, so that the splitter can stay in registers */
    const char *closing = unquote(start, text->end, &spare, field), *end;
    text->spare = spare;
    if (!closing) return NULL;
    while ((end = scanner_next(&text->scan)) < closing) *line_breaks += *end == '\n';
    return end == closing + 1 || (*end == '\n' && until_line_end(closing + 1, end).size == 0) ? end : NULL;
}

/* Splits the row at `start`, and stores the first `room` fields. */
__attribute__((always_inline)) static inline row split_row(splitter *text, bool has_quotes, const char *start,
                                                           keyless_bytes *fields, size_t room) {
    row found = {0};
    for (const char *next = start, *end;; next = end + 1) {
        keyless_bytes field;
        if (has_quotes && *next == '"') {
            end = split_quoted(text, next, &field, &found.line_breaks);
            if (!end) {
                end = find_line_feed(start);
                return (row){until_line_end(start, end), end + 1, found.count + 1, found.count + 1, 0, true};
            }
        } else {
            end = scanner_next(&text->scan);
            field = *end == '\n' ? until_line_end(next, end) : bytes_between(next, end);
        }
        if (found.count < room) fields[found.count] = field;
        found.count++;
        if (field.size) found.filled = found.count;
        if (*end != '\n') continue;
        found.text = until_line_end(start, end);
        found.next = end + 1;
        return found;
    }
}

/* Sets the message, and returns false. */
bool refuse_misquoted(const input_set *set, row found, uint64_t place, problem *why);

/* Writes a delimiter as it is typed after --delimiter. */
phrase name_delimiter(char delimiter);

#endif
