#include "fields.h"

#include "support/bytes.h"

/* A quote inside a field is an ordinary character, except in CSV. */
static bool needs_quotes(field_style style, keyless_bytes text) {
    const char *data = text.data;
    if (text.size == 0) return false;
    if (style.is_csv ? memchr(data, '"', text.size) != NULL : data[0] == '"') return true;
    if (style.delimiter != '\n' && memchr(data, style.delimiter, text.size)) return true;
    return memchr(data, '\n', text.size) || memchr(data, '\r', text.size);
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
