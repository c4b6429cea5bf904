#include "input/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BATCHES_PER_THREAD = 2,
    LIMITS_PER_BATCH = 4, /* its compressed bytes, its text, zstd's window, and a buffer that is being moved */
    LEAST_BATCH_BYTES = UNPACKER_BYTES + LIMITS_PER_BATCH * 2 * BATCH_TEXT,
};

struct read_ahead {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    size_t limit, capacity;
    /* Counts of batches, which are dropped, started and added in order. Only the owner changes the first and last. */
    uint64_t dropped, started, added;
    batch batches[];
};

bool read_ahead_is_useful(size_t threads, uint64_t memory) { return threads > 1 && memory / LEAST_BATCH_BYTES > 1; }

read_ahead *read_ahead_new(size_t threads, uint64_t memory) {
    if (!read_ahead_is_useful(threads, memory)) return NULL;
    const size_t wanted = threads * BATCHES_PER_THREAD, allowed = memory / LEAST_BATCH_BYTES;
    const size_t capacity = wanted < allowed ? wanted : allowed;
    read_ahead *queue = allocate(1, sizeof *queue + capacity * sizeof(batch));
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->finished, NULL);
    queue->capacity = capacity;
    queue->limit = (memory / capacity - UNPACKER_BYTES) / LIMITS_PER_BATCH;
    return queue;
}

void read_ahead_free(read_ahead *queue) {
    if (!queue) return;
    for (size_t i = 0; i < queue->capacity; i++) {
        unpacker_free(&queue->batches[i].unpacker);
        buffer_free(&queue->batches[i].text.bytes);
    }
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->finished);
    free(queue);
}

static batch *batch_number(read_ahead *queue, uint64_t number) { return &queue->batches[number % queue->capacity]; }

/* The caller holds the lock, which is let go during the work. */
static bool unpack_next(read_ahead *queue) {
    if (queue->started == queue->added) return false;
    batch *next = batch_number(queue, queue->started++);
    pthread_mutex_unlock(&queue->lock);
    next->is_sound = unpack_members(&next->unpacker, &next->text.bytes, queue->limit);
    pthread_mutex_lock(&queue->lock);
    next->is_done = true;
    pthread_cond_signal(&queue->finished);
    return true;
}

bool read_ahead_help(read_ahead *queue) {
    if (!queue) return false;
    pthread_mutex_lock(&queue->lock);
    const bool has_helped = unpack_next(queue);
    pthread_mutex_unlock(&queue->lock);
    return has_helped;
}

size_t read_ahead_limit(const read_ahead *queue) { return queue->limit; }
bool read_ahead_is_empty(const read_ahead *queue) { return queue->added == queue->dropped; }
bool read_ahead_is_full(const read_ahead *queue) { return queue->added - queue->dropped == queue->capacity; }

void read_ahead_add(read_ahead *queue, keyless_bytes members, unsigned window_bits) {
    batch *last = batch_number(queue, queue->added);
    unpacker_load(&last->unpacker, members, window_bits);
    last->text.used = last->text.bytes.size = 0;
    last->is_done = false;
    pthread_mutex_lock(&queue->lock);
    queue->added++;
    pthread_mutex_unlock(&queue->lock);
}

batch *read_ahead_first(read_ahead *queue) {
    batch *first = batch_number(queue, queue->dropped);
    pthread_mutex_lock(&queue->lock);
    while (!first->is_done)
        if (!unpack_next(queue)) pthread_cond_wait(&queue->finished, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return first;
}

void read_ahead_drop_first(read_ahead *queue) { queue->dropped++; }

void read_ahead_clear(read_ahead *queue, buffer *packed) {
    pthread_mutex_lock(&queue->lock);
    while (queue->started < queue->added) batch_number(queue, queue->started++)->is_done = true;
    pthread_mutex_unlock(&queue->lock);
    for (; !read_ahead_is_empty(queue); read_ahead_drop_first(queue)) {
        const buffer *members = &read_ahead_first(queue)->unpacker.packed.bytes;
        if (packed) buffer_append(packed, members->data, members->size);
    }
}
