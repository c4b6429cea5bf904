#include "support/bytes.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "support/scan.h"

enum { LONGEST_ESCAPE = 6 };

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

phrase phrase_of(const char *format, ...) {
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

char *copy_string(keyless_bytes text) { return memcpy(allocate(text.size + 1, 1), text.data, text.size); }

size_t count_items(const char *list) { return count_byte(list, strlen(list), ',') + 1; }

bool is_all_hex(keyless_bytes text) {
    const unsigned char *digits = text.data;
    for (size_t i = 0; i < text.size; i++)
        if (!isxdigit(digits[i])) return false;
    return text.size > 0;
}

bool looks_like_digest(keyless_bytes text) {
    const size_t size = text.size;
    return (size == 32 || size == 40 || size == 56 || size == 64 || size == 96 || size == 128) && is_all_hex(text);
}

/* The size of the valid multi-byte character at `next`, or 0. */
static size_t character_size(const char *next, const char *end) {
    unsigned char lead = (unsigned char)*next;
    size_t size = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    return size <= (size_t)(end - next) && is_text(next, size) ? size : 0;
}

/* U+0080 to U+009F. The second byte of each is its number. */
static bool starts_wide_control(const char *next, const char *end) {
    return end - next >= 2 && (unsigned char)next[0] == 0xC2 && ((unsigned char)next[1] & 0xE0) == 0x80;
}

bool has_control_character(keyless_bytes text) {
    for (const char *next = text.data, *end = next + text.size; next < end; next++)
        if ((unsigned char)*next < ' ' || *next == 0x7F || starts_wide_control(next, end)) return true;
    return false;
}

static char *print_escape(char *out, unsigned char byte) {
    static const char named[] = "\"\\\n\r\t", names[] = "\"\\nrt";
    const char *found = memchr(named, byte, sizeof named - 1);
    if (found) return out + snprintf(out, LONGEST_ESCAPE + 1, "\\%c", names[found - named]);
    return out + snprintf(out, LONGEST_ESCAPE + 1, "\\u%s%02x", byte < 0x80 ? "00" : "dc", byte);
}

/* Copies one character, escaped if need be, and moves both pointers past it. */
static inline void copy_character(char **out, const char **next, const char *end) {
    unsigned char byte = (unsigned char)**next;
    if (byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\') {
        *(*out)++ = *(*next)++;
        return;
    }
    if (starts_wide_control(*next, end)) {
        *out += snprintf(*out, LONGEST_ESCAPE + 1, "\\u%04x", (unsigned char)(*next)[1]);
        *next += 2;
        return;
    }
    size_t size = byte >= 0x80 ? character_size(*next, end) : 0;
    *out = size ? copy_bytes(*out, *next, size) : print_escape(*out, byte);
    *next += size ? size : 1;
}

void append_json_string(buffer *out, keyless_bytes text) {
    char *cursor = buffer_reserve(out, text.size * LONGEST_ESCAPE + sizeof "\"\"");
    *cursor++ = '"';
    if (text.size > 0)
        for (const char *next = text.data, *end = next + text.size; next < end;) copy_character(&cursor, &next, end);
    *cursor++ = '"';
    out->size = (size_t)(cursor - out->data);
}
