// Memory aligned to a cache line. Large blocks come straight from the system, on huge pages where it has them, and
// go straight back, so that what is allocated bounds what is resident.
#ifndef KL_OS_MEMORY_H
#define KL_OS_MEMORY_H

#include "read/bits.h"

// The block may not be zeroed. Returns NULL on failure. Release a block with the size that it was allocated with.
void *kl_allocate(size_t size);
void kl_release(void *block, size_t size);

// Whether a new block of that size is known to hold zeros.
bool kl_comes_zeroed(size_t size);

// The bytes that a block of that size takes from the system.
size_t kl_footprint(size_t size);

// An arena divides one block into arrays. With no block it only adds up their sizes, so the code that lays out a work
// area also measures it.
typedef struct kl_arena {
    uint8_t *block;
    size_t used;
} kl_arena;

static inline void *kl_carve(kl_arena *arena, size_t count, size_t size) {
    void *array = arena->block ? arena->block + arena->used : NULL;
    arena->used += kl_round_up(count * size, KL_CACHE_LINE);
    return array;
}

#endif
