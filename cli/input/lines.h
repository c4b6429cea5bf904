/* What the formats that are made of lines share. */
#ifndef KEYLESS_CLI_LINES_H
#define KEYLESS_CLI_LINES_H

#include "input/input.h"

extern const format FORMAT_LINES;

/* The text from `start` up to a line feed, without the carriage returns before it. */
static inline keyless_bytes until_line_end(const char *start, const char *line_feed) {
    while (__builtin_expect(line_feed > start && line_feed[-1] == '\r', 0)) line_feed--;
    return bytes_between(start, line_feed);
}

static inline bool is_comment(keyless_bytes line, keyless_bytes prefix) {
    return prefix.size > 0 && starts_with(line, prefix);
}

#endif
