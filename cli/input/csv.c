/* Format `csv`, by RFC 4180: a field that starts with a quote runs to the next quote that is not doubled, and may hold
 * delimiters and line breaks. As in spreadsheets, a quote within any other field is an ordinary character. */
#include "input/heading.h"
#include "input/rows.h"

const char *unquote(const char *opening, const char *end, char **spare, keyless_bytes *content) {
    const char *from = opening + 1, *mark;
    char *out = *spare;
    while ((mark = memchr(from, '"', (size_t)(end - from))) && mark[1] == '"') {
        out = mempcpy(out, from, (size_t)(mark + 1 - from));
        from = mark + 2;
    }
    if (!mark) return NULL;
    *content = bytes_between(from, mark);
    if (out == *spare) return mark;
    *content = bytes_between(*spare, mempcpy(out, from, content->size));
    *spare += content->size;
    return mark;
}

/* The scanner's next occurrence, or `end`. */
static inline const char *next_before(scanner *scan, const char *end) {
    while (scan->pending == 0) {
        scan->block += SCAN_BLOCK;
        if (scan->block >= end) return end;
        scan->pending = scanner_match(scan);
    }
    return scanner_next(scan);
}

/* This runs on one thread at a time, so it visits only quotes and line feeds. */
static keyless_bytes cut_csv(const input_options *options, keyless_bytes bytes, size_t *lines) {
    if (!memchr(bytes.data, '"', bytes.size)) return cut_lines(options, bytes, lines);
    const char *record = bytes.data, *end = record + bytes.size, *after_closing = NULL;
    const keyless_bytes comment = options->comment;
    const char delimiter = options->delimiter;
    scanner scan = scanner_start(record, '\n', '"');
    size_t line_feeds = 0, whole_lines = 0;
    bool is_quoted = false;
    for (const char *mark; (mark = next_before(&scan, end)) < end;) {
        if (*mark == '\n') {
            line_feeds++;
            if (is_quoted) continue;
            record = mark + 1;
            whole_lines = line_feeds;
        } else if (is_quoted) {
            is_quoted = false;
            after_closing = mark + 1;
        } else {
            is_quoted = (mark == record || mark == after_closing || is_delimiter(mark[-1], delimiter)) &&
                        !is_comment(bytes_between(record, end), comment);
        }
    }
    *lines = whole_lines;
    return bytes_between(bytes.data, record);
}

const format FORMAT_CSV = {
    .name = "csv",
    .extension = ".csv",
    .is_text = true,
    .has_columns = true,
    .has_quotes = true,
    .cut = cut_csv,
    .split = split_rows,
};
