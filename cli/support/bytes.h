/* Strings of any bytes: comparing them, and quoting them for JSON. */
#ifndef KEYLESS_CLI_BYTES_H
#define KEYLESS_CLI_BYTES_H

#include <keyless.h>

#include "support/buffer.h"
#include "support/platform.h"

static inline keyless_bytes bytes_of(const char *text) { return (keyless_bytes){text, strlen(text)}; }

static inline keyless_bytes bytes_between(const char *start, const char *end) {
    return (keyless_bytes){start, (size_t)(end - start)};
}

/* Returns the end of the copy. */
static inline char *copy_bytes(char *out, const void *data, size_t size) {
    return (char *)memcpy(out, data, size) + size;
}

/* The text must have a line feed at or after `start`. The bound is past any text, and within what GCC accepts. */
static inline const char *find_line_feed(const char *start) { return memchr(start, '\n', PTRDIFF_MAX / 2); }

static inline keyless_bytes bytes_in(const buffer *content) { return (keyless_bytes){content->data, content->size}; }

static inline bool starts_with(keyless_bytes text, keyless_bytes prefix) {
    return text.size >= prefix.size && (prefix.size == 0 || memcmp(text.data, prefix.data, prefix.size) == 0);
}

static inline bool same_bytes(keyless_bytes left, keyless_bytes right) {
    return left.size == right.size && starts_with(left, right);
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

static inline bool is_string_type(keyless_value_type type) {
    return type == KEYLESS_VALUE_TEXT || type == KEYLESS_VALUE_BYTES;
}

static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* Formats a few words for a message. The result is returned by value, so phrase_of(...).text lasts to the end of the
 * statement. */
typedef struct phrase {
    char text[256];
} phrase;
__attribute__((format(printf, 1, 2))) phrase phrase_of(const char *format, ...);

/* Returns a copy that ends with a zero byte, to be freed. */
char *copy_string(keyless_bytes text);

/* Counts the items of a list with commas between them. */
size_t count_items(const char *list);

bool is_all_hex(keyless_bytes text);

/* Whether the text is hex digits, as many as in a digest of MD5, SHA-1 or SHA-2. */
bool looks_like_digest(keyless_bytes text);

/* Ignores letter case. `extension` includes its dot. */
bool has_extension(const char *path, const char *extension);

/* Whether UTF-8 text has a character that a terminal would obey. */
bool has_control_character(keyless_bytes text);

/* Control characters are escaped. A byte that is not part of valid UTF-8 becomes \udc80 to \udcff, as with Python's
 * "surrogateescape". */
void append_json_string(buffer *out, keyless_bytes text);

#endif
