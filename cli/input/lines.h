/* What the formats that are made of lines share. */
#ifndef KEYLESS_CLI_LINES_H
#define KEYLESS_CLI_LINES_H

#include "input/input.h"

extern const format FORMAT_LINES;

/* Returns the text from `start` up to a line feed, without the carriage returns before it. */
static inline keyless_bytes until_line_end(const char *start, const char *line_feed) {
    while (__builtin_expect(line_feed > start && line_feed[-1] == '\r', 0)) line_feed--;
    return bytes_between(start, line_feed);
}

/* The line must end with a line feed. */
static inline keyless_bytes without_line_end(keyless_bytes line) {
    return until_line_end(line.data, (const char *)line.data + line.size - 1);
}

/* Gives an input's last line the line end that it lacks, in the style of the line before it. */
static inline void end_last_line(buffer *bytes, char last_byte, bool has_crlf) {
    if (last_byte == '\n') return;
    if (has_crlf && last_byte != '\r') buffer_push(bytes, '\r');
    buffer_push(bytes, '\n');
}

static inline bool is_comment(keyless_bytes line, keyless_bytes prefix) {
    return prefix.size > 0 && starts_with(line, prefix);
}

#endif
