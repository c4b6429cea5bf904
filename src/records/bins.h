// Records of any size, sorted into bins: in memory and, past a cap, in one scratch file. A record is a head of a fixed
// size and then a body. Each thread adds through a writer of its own, numbered below options.threads.
#ifndef KL_RECORDS_BINS_H
#define KL_RECORDS_BINS_H

#include "records/job.h"

// A bin's chunks in the scratch file form a chain, as those in memory do. Each starts with the link to the one before.
typedef struct kl_chunk_link {
    uint64_t at, size;
} kl_chunk_link;

// What one writer has put in one bin.
typedef struct kl_bin {
    uint8_t *next, *end; // the free space of the last chunk
    uint64_t records, bytes;
    struct kl_chunk *last;
    kl_chunk_link spilled;
} kl_bin;

typedef struct kl_bins_writer {
    _Alignas(KL_CACHE_LINE) kl_bin *bins;
    struct kl_slab *slabs;
    size_t slab_room, held;
    struct kl_chunk *spare; // that other bins have left to this writer
} kl_bins_writer;

typedef struct kl_bins {
    kl_job *job;
    uint64_t count, cap;
    size_t head_bytes, chunk_bytes;
    atomic_uint_fast64_t held, file_size;
    pthread_mutex_t lock;
    int file;
    kl_bins_writer *writers;
} kl_bins;

// kl_free_bins also accepts bins that are zeroed, or that failed to start.
bool kl_start_bins(kl_bins *bins, kl_job *job, uint64_t count, size_t head_bytes, uint64_t cap);
void kl_free_bins(kl_bins *bins);

// For work that takes `bytes` of memory in all, done a bin at a time: the number of bins as a power of two, and how
// many threads have room for one each.
unsigned kl_choose_bin_bits(const kl_job *job, uint64_t bytes);
unsigned kl_count_bin_workers(const kl_job *job, uint64_t bin_bytes);

bool kl_add_to_new_chunk(kl_bins *bins, unsigned writer, uint64_t bin, const void *head, keyless_bytes body);

KL_INLINE void kl_put_bin_record(kl_bin *to, const void *head, size_t head_bytes, keyless_bytes body) {
    const uint32_t size = (uint32_t)body.size;
    uint8_t *at = to->next;
    to->next += sizeof size + head_bytes + size;
    to->records++;
    to->bytes += size;
    memcpy(at, &size, sizeof size);
    memcpy(at + sizeof size, head, head_bytes);
    if (size) memcpy(at + sizeof size + head_bytes, body.data, size);
}

// `head_bytes` is that of the bins, as a constant.
KL_INLINE bool kl_add_to_bin(kl_bins *bins, unsigned writer, uint64_t bin, const void *head, size_t head_bytes,
                             keyless_bytes body) {
    kl_bin *own = bins->writers[writer].bins;
    if (KL_UNLIKELY(!own ||
                    (uintptr_t)own[bin].end - (uintptr_t)own[bin].next < sizeof(uint32_t) + head_bytes + body.size))
        return kl_add_to_new_chunk(bins, writer, bin, head, body);
    kl_put_bin_record(own + bin, head, head_bytes, body);
    __builtin_prefetch(own[bin].next + KL_CACHE_LINE, 1);
    return true;
}

// Moves what is in memory to scratch. No thread may be adding.
bool kl_evict_bins(kl_bins *bins);

// ---- Reading, once all adding is over ----

typedef struct kl_bin_size {
    uint64_t records, bytes; // of the bodies
} kl_bin_size;

kl_bin_size kl_size_of_bin(const kl_bins *bins, uint64_t bin);
kl_bin_size kl_size_of_bins(const kl_bins *bins);

enum { KL_BIN_BLOCK = 256 };

// Receives up to KL_BIN_BLOCK bodies, each of which follows its head. A word can be loaded from any of their bytes.
typedef bool kl_bodies_fn(void *context, unsigned worker, const keyless_bytes *bodies, size_t count);

KL_INLINE uint64_t kl_head_word(const kl_bins *bins, keyless_bytes body, size_t index) {
    return kl_load_word((const uint8_t *)body.data - bins->head_bytes, index);
}

bool kl_read_bin(const kl_bins *bins, uint64_t bin, unsigned worker, kl_bodies_fn *receive, void *context);

// Reads all the bins, on all threads.
bool kl_read_bins(const kl_bins *bins, kl_bodies_fn *receive, void *context);

// The same, where `receive` adds to `heir`. That takes over each chunk once it has been read, which saves fresh pages.
// Afterwards the bins can only be freed, and not before the heir is.
bool kl_drain_bins(kl_bins *bins, kl_bins *heir, kl_bodies_fn *receive, void *context);

#endif
