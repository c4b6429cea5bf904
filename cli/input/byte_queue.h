/* Bytes that one stage of reading has taken from the stage before, and has yet to use. A zeroed queue is empty. */
#ifndef KEYLESS_CLI_BYTE_QUEUE_H
#define KEYLESS_CLI_BYTE_QUEUE_H

#include "support/bytes.h"

enum { READ_STEP = 128 << 10 }; /* the most that a stage gives at once; a whole block of zstd */

typedef struct byte_queue {
    buffer bytes;
    size_t used;
} byte_queue;

static inline size_t queue_size(const byte_queue *queue) { return queue->bytes.size - queue->used; }

static inline keyless_bytes queue_bytes(const byte_queue *queue) {
    return queue_size(queue) ? (keyless_bytes){queue->bytes.data + queue->used, queue_size(queue)} : bytes_of("");
}

/* Drops the bytes that were used, and returns the buffer, for more to be appended. */
static inline buffer *queue_compact(byte_queue *queue) {
    keyless_bytes rest = queue_bytes(queue);
    if (queue->used) memmove(queue->bytes.data, rest.data, rest.size);
    queue->bytes.size = rest.size;
    queue->used = 0;
    return &queue->bytes;
}

static inline void queue_move(byte_queue *queue, buffer *out, size_t most) {
    keyless_bytes rest = queue_bytes(queue);
    size_t size = rest.size < most ? rest.size : most;
    buffer_append(out, rest.data, size);
    queue->used += size;
}

#endif
