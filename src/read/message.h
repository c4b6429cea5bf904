// The reader's errors, worded without the C library's formatting, which small programs lack.
#ifndef KL_READ_MESSAGE_H
#define KL_READ_MESSAGE_H

#include "keyless.h"
#include "read/bits.h"

// Adds to the string in `room`, as far as there is space.
static inline void kl_append_text(char *room, size_t size, const char *text) {
    size_t used = strlen(room);
    while (*text && used + 1 < size) room[used++] = *text++;
    room[used] = 0;
}

static inline void kl_say_more(keyless_error *error, const char *first, const char *second, const char *third) {
    const char *const parts[] = {first, second, third};
    for (size_t i = 0; error && i < sizeof parts / sizeof *parts; i++)
        kl_append_text(error->message, sizeof error->message, parts[i]);
}

// The message is the four parts, end to end.
static inline keyless_status kl_refuse(keyless_error *error, keyless_status status, const char *first,
                                       const char *second, const char *third, const char *fourth) {
    if (!error) return status;
    memset(error, 0, sizeof *error);
    error->status = status;
    error->places[0] = error->places[1] = KEYLESS_UNKNOWN_PLACE;
    kl_append_text(error->message, sizeof error->message, first);
    kl_say_more(error, second, third, fourth);
    return status;
}

static inline keyless_status kl_damaged(keyless_error *error, const char *name, const char *reason) {
    kl_refuse(error, KEYLESS_ERROR_FORMAT, name, " is damaged (", reason, "); copy or build it again");
    return KEYLESS_ERROR_FORMAT;
}

enum { KL_DECIMAL_ROOM = 11 };

// Writes the number at the end of `room`, and returns where it starts.
static inline const char *kl_decimal(uint32_t number, char room[KL_DECIMAL_ROOM]) {
    char *start = room + KL_DECIMAL_ROOM - 1;
    *start = 0;
    do *--start = (char)('0' + number % 10);
    while (number /= 10);
    return start;
}

// The length of the well-formed UTF-8 sequence for a printable character beyond ASCII, or 0.
static inline size_t kl_character_size(const uint8_t *text, size_t available) {
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    const size_t size = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
    if (!size || size > available) return 0;
    uint32_t code = text[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if (text[i] >> 6 != 2) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code >= least[size] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? size : 0;
}

static inline keyless_quoted kl_quote(keyless_bytes key) {
    const uint8_t *text = (const uint8_t *)key.data;
    keyless_quoted quoted = {"\""};
    char *out = quoted.text + 1;
    size_t i = 0;
    while (i < key.size && out + sizeof "\\xff\"..." <= quoted.text + sizeof quoted.text) {
        const uint8_t byte = text[i];
        const size_t size = byte >= ' ' && byte <= '~' ? 1 : kl_character_size(text + i, key.size - i);
        if (!size || byte == '"' || byte == '\\') *out++ = '\\';
        if (size) {
            memcpy(out, text + i, size);
        } else {
            *out++ = 'x';
            *out++ = "0123456789abcdef"[byte >> 4];
            *out++ = "0123456789abcdef"[byte & 15];
        }
        out += size;
        i += size ? size : 1;
    }
    memcpy(out, "\"...", i < key.size ? 4 : 1);
    return quoted;
}

#endif
