/* A bounded queue of batches: runs of whole bgzip blocks or zstd frames, which can be decompressed independently.
 *
 * One unpacker owns the queue. It adds the batches, and takes their text in order. Any thread that would otherwise wait
 * for that unpacker may decompress a batch meanwhile. */
#ifndef KEYLESS_CLI_READ_AHEAD_H
#define KEYLESS_CLI_READ_AHEAD_H

#include "input/unpacker.h"

enum {
    BATCH_TEXT = 256 << 10,       /* a batch ends with the member that reaches this much text */
    MOST_AHEAD_BYTES = 512 << 20, /* the memory that a queue may take if nothing else limits it */
};

typedef struct batch {
    unpacker unpacker; /* holds the compressed bytes */
    byte_queue text;
    bool is_done, is_sound;
} batch;

/* Whether there are threads and memory enough for two batches. */
bool read_ahead_is_useful(size_t threads, uint64_t memory);

/* Returns NULL if the queue would not be useful. NULL may be freed and helped. */
read_ahead *read_ahead_new(size_t threads, uint64_t memory);
void read_ahead_free(read_ahead *queue);

/* Decompresses one batch, or returns false if none is waiting. Any thread may call this. */
bool read_ahead_help(read_ahead *queue);

/* The rest is for the owner. */

/* The most bytes that a batch may have, compressed or not. */
size_t read_ahead_limit(const read_ahead *queue);
bool read_ahead_is_empty(const read_ahead *queue);
bool read_ahead_is_full(const read_ahead *queue);
void read_ahead_add(read_ahead *queue, keyless_bytes members, unsigned window_bits);

/* Returns the oldest batch once it is done, and works on any batch until then. */
batch *read_ahead_first(read_ahead *queue);
void read_ahead_drop_first(read_ahead *queue);

/* Empties the queue. Unless `packed` is NULL, the compressed bytes of its batches are appended there. */
void read_ahead_clear(read_ahead *queue, buffer *packed);

#endif
