#include "os/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

keyless_status kl_format_error(keyless_error *error, keyless_status status, int system_error, const char *format,
                               va_list arguments) {
    if (!error) return status;
    *error = (keyless_error){
        .status = status, .system_error = system_error, .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): started by the caller
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    if (system_error) {
        const size_t used = strlen(error->message);
        (void)snprintf(error->message + used, sizeof error->message - used, ": %s", strerror(system_error));
    }
    return status;
}

keyless_status kl_error(keyless_error *error, keyless_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kl_format_error(error, status, 0, format, arguments);
    va_end(arguments);
    return status;
}

keyless_status kl_system_error(keyless_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kl_format_error(error, KEYLESS_ERROR_IO, errno, format, arguments);
    va_end(arguments);
    return KEYLESS_ERROR_IO;
}

// The length of the well-formed UTF-8 sequence for a printable character beyond ASCII, or 0.
static size_t character_size(const uint8_t *text, size_t available) {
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

kl_quoted kl_quote(keyless_bytes key) {
    kl_quoted quoted;
    char *const out = quoted.text;
    const size_t capacity = sizeof quoted.text;
    const uint8_t *text = key.data;
    size_t used = 0, i = 0;
    out[used++] = '"';
    while (i < key.size && used + sizeof "\\xff\"..." <= capacity) {
        const size_t size = character_size(text + i, key.size - i);
        if (size) {
            memcpy(out + used, text + i, size);
            used += size;
            i += size;
            continue;
        }
        const uint8_t byte = text[i++];
        const bool plain = byte >= ' ' && byte <= '~';
        if (byte == '"' || byte == '\\') out[used++] = '\\';
        used += (size_t)snprintf(out + used, capacity - used, plain ? "%c" : "\\x%02x", byte);
    }
    (void)snprintf(out + used, capacity - used, "\"%s", i < key.size ? "..." : "");
    return quoted;
}
