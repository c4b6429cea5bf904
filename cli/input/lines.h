/* What the formats that are made of lines share. */
#ifndef KEYLESS_CLI_LINES_H
#define KEYLESS_CLI_LINES_H

#include "input/format.h"
#include "support/bytes.h"

keyless_bytes cut_lines(const input_options *options, keyless_bytes bytes, size_t *lines);

/* The text from `start` up to a line feed, without the carriage returns before it. */
static inline keyless_bytes until_line_end(const char *start, const char *line_feed) {
    while (__builtin_expect(line_feed > start && line_feed[-1] == '\r', 0)) line_feed--;
    return bytes_between(start, line_feed);
}

static inline keyless_bytes without_spaces(keyless_bytes text) {
    const char *start = text.data, *end = start + text.size;
    while (start < end && *start == ' ') start++;
    while (start < end && end[-1] == ' ') end--;
    return bytes_between(start, end);
}

static inline bool is_in_quotes(keyless_bytes field) {
    const char *text = field.data;
    return field.size >= 2 && text[0] == '"' && text[field.size - 1] == '"';
}

static inline bool is_comment(keyless_bytes line, keyless_bytes prefix) {
    return prefix.size > 0 && starts_with(line, prefix);
}

#endif
