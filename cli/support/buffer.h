/* A run of bytes that grows and is reused. A zeroed buffer is empty. */
#ifndef KEYLESS_CLI_BUFFER_H
#define KEYLESS_CLI_BUFFER_H

#include <stddef.h>
#include <string.h>

typedef struct buffer {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

_Noreturn void end_for_want_of_memory(void);

/* These two end the program when the system has no more memory. `allocate` gives zeroed memory. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
void buffer_grow(buffer *bytes, size_t extra);

void buffer_free(buffer *bytes);

/* Makes room for `extra` bytes after the content, and returns where they start. */
static inline void *buffer_reserve(buffer *bytes, size_t extra) {
    if (!bytes->data || bytes->capacity - bytes->size < extra) buffer_grow(bytes, extra);
    return bytes->data + bytes->size;
}

static inline void buffer_append(buffer *bytes, const void *data, size_t size) {
    if (size == 0) return;
    memcpy(buffer_reserve(bytes, size), data, size);
    bytes->size += size;
}

static inline void buffer_push(buffer *bytes, char byte) { buffer_append(bytes, &byte, 1); }

#endif
