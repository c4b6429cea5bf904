#include "fields.h"

#include "support/bytes.h"
#include "support/scan.h"

/* Gathers all the bytes of a short text, and no other byte but zeros, without reading past its end. */
static inline byte_vector load_short(const char *data, size_t size) {
    uint64_t words[2] = {0};
    if (size >= sizeof(uint64_t)) {
        memcpy(&words[0], data, sizeof(uint64_t));
        memcpy(&words[1], data + size - sizeof(uint64_t), sizeof(uint64_t));
    } else if (size >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, data, sizeof first);
        memcpy(&last, data + size - sizeof last, sizeof last);
        words[0] = (uint64_t)first << 32 | last;
    } else {
        words[0] = (uint64_t)((uint8_t)data[0] << 16 | (uint8_t)data[size / 2] << 8 | (uint8_t)data[size - 1]);
    }
    typedef uint64_t word_vector __attribute__((vector_size(VECTOR_BYTES)));
    return (byte_vector)(word_vector){words[0], words[1]};
}

/* A quote inside a field is an ordinary character, except in CSV. */
static inline bool has_special(field_style style, byte_vector bytes) {
    const uint8_t quote = style.is_csv ? '"' : '\n';
    return lane_bits(
        (lane_flags)((bytes == '\n') | (bytes == '\r') | (bytes == (uint8_t)style.delimiter) | (bytes == quote)));
}

static bool needs_quotes(field_style style, keyless_bytes text) {
    const char *data = text.data;
    if (text.size == 0) return false;
    if (data[0] == '"') return true;
    if (text.size < VECTOR_BYTES) return has_special(style, load_short(data, text.size));
    for (size_t at = 0; at + VECTOR_BYTES < text.size; at += VECTOR_BYTES)
        if (has_special(style, load_vector(data + at))) return true;
    return has_special(style, load_vector(data + text.size - VECTOR_BYTES));
}

static void append_csv_string(buffer *out, keyless_bytes text) {
    const char *data = text.data;
    char *cursor = buffer_reserve(out, 2 * text.size + 2);
    *cursor++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (data[i] == '"') *cursor++ = '"';
        *cursor++ = data[i];
    }
    *cursor++ = '"';
    out->size = (size_t)(cursor - out->data);
}

/* JSON escapes tabs and line breaks, but leaves a delimiter such as a space or a colon, which would split the field. */
static void append_json_without(buffer *out, keyless_bytes text, char delimiter) {
    buffer plain = {0};
    append_json_string(&plain, text);
    const phrase escape = phrase_of("\\u%04x", (unsigned char)delimiter);
    for (size_t i = 0; i < plain.size; i++) {
        if (plain.data[i] == delimiter)
            buffer_append(out, escape.text, strlen(escape.text));
        else
            buffer_push(out, plain.data[i]);
    }
    buffer_free(&plain);
}

void append_field(buffer *out, field_style style, keyless_bytes text, bool must_quote) {
    if (!must_quote && !needs_quotes(style, text))
        buffer_append(out, text.data, text.size);
    else if (style.is_csv)
        append_csv_string(out, text);
    else if (style.delimiter < ' ')
        append_json_string(out, text);
    else
        append_json_without(out, text, style.delimiter);
}
