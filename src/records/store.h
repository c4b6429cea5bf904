// Records partitioned into bins by the top bits of their signatures, in memory and, past a cap, in one scratch file.
// Each thread adds through a writer of its own.
#ifndef KL_RECORDS_STORE_H
#define KL_RECORDS_STORE_H

#include "records/job.h"
#include "records/record.h"

typedef struct kl_store_writer kl_store_writer;

typedef struct kl_store {
    kl_job *job;
    unsigned words, bits, writer_count;
    uint64_t first_bin, bins; // the range that it holds, of 2^bits bins
    uint64_t cap, expected;   // bytes of memory; records
    atomic_uint_fast64_t held, file_size;
    atomic_bool overflowed; // it reached the cap with no scratch allowed, and has dropped records
    int file;
    kl_store_writer *writers;
} kl_store;

// More bins than this would push the writers' buffers out of the cache.
enum { KL_MOST_BIN_BITS = 10 };

// Bins that suit this many records: none coarser than a part that any method wants.
unsigned kl_bin_bits(uint64_t records);

// The least memory in which one writer works well.
uint64_t kl_writer_bytes(uint64_t bins, unsigned words);

// Set the fields up to `expected` first. kl_store_free accepts a store that is zeroed, or that failed to start.
bool kl_store_start(kl_store *store);
void kl_store_free(kl_store *store);

// Empties it, keeping its memory, for another range of as many bins.
void kl_store_reset(kl_store *store, uint64_t first_bin);

// Another thread may read the records once this one has ended, or has called kl_finish_streaming.
bool kl_store_add(kl_store *store, unsigned writer, const uint64_t *records, size_t count);

// Moves what is in memory to scratch.
bool kl_store_evict(kl_store *store);

// Passes on, in pieces, the records that one writer put in a bin. Threads may read together once all adding is over.
typedef bool kl_records_fn(void *context, const uint64_t *records, size_t count);
bool kl_store_read(const kl_store *store, uint64_t bin, unsigned writer, kl_records_fn *receive, void *context);

#endif
