// A table's checksum, on all threads.
#include "os/parallel.h"
#include "table/hashing.h"
#include "table/table.h"

#include <stdatomic.h>

_Static_assert(sizeof(kl_header) == 96, "the header has no padding");

typedef struct image_sum {
    const uint8_t *bytes;
    uint64_t size;
    kl_isa isa;
    atomic_uint_fast64_t sum;
} image_sum;

static bool add_chunk(void *context, unsigned worker, uint64_t chunk) {
    (void)worker;
    image_sum *image = context;
    const uint64_t at = chunk * KL_CHUNK_BYTES;
    image->sum +=
        KL_PICK_KERNEL(image->isa, kl_checksum)(image->bytes + at, kl_min(KL_CHUNK_BYTES, image->size - at), chunk);
    return true;
}

uint64_t kl_sum_in_parallel(const uint8_t *image, uint64_t size) {
    enum { CHUNKS_PER_THREAD = 16 };
    image_sum sum = {image, size, kl_best_isa(), 0};
    const uint64_t chunks = kl_divide_up(sum.size, KL_CHUNK_BYTES), wanted = chunks / CHUNKS_PER_THREAD;
    kl_parallel_for(wanted > 1 ? (unsigned)kl_min(wanted, keyless_available_threads()) : 1, chunks, add_chunk, &sum);
    return sum.sum;
}
