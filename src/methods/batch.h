// What the methods' batch look-ups share.
#ifndef KL_BATCH_H
#define KL_BATCH_H

#include "base/simd.h"
#include "methods/reader.h"

// A key's memory is prefetched this many keys before it is read, which covers the latency.
enum { KL_AHEAD = 64 };

// Narrower vectors multiply 64-bit numbers more slowly than scalar code does.
#if defined(__AVX2__)
#define KL_HAS_WIDE_VECTORS true
#else
#define KL_HAS_WIDE_VECTORS false
#endif

// The high halves of four signatures.
KL_INLINE kl_u64x4 kl_query_hashes(const kl_reader *reader, kl_query query, size_t i) {
    if (query.is_signed)
        return __builtin_shufflevector(kl_load_vector(query.keys + 2 * i), kl_load_vector(query.keys + 2 * i + 4), 0, 2,
                                       4, 6);
    kl_u64x4 keys = kl_load_vector(query.keys + i) ^ reader->salt;
    return KL_MIX(keys);
}

#endif
