// What the methods' batch look-ups share.
#ifndef KL_READ_BATCH_H
#define KL_READ_BATCH_H

#include "read/lanes.h"
#include "read/reader.h"

// A key's memory is prefetched this many keys before it is read, which covers the latency.
enum { KL_AHEAD = 64 };

// For look-ups that fetch two or three cache lines each.
enum { KL_PIPELINE_DEPTH = KL_AHEAD / 2 };

// The signatures of KL_LANES keys from key i on, all of which the query must have.
KL_INLINE kl_signature_lanes kl_query_lanes(const kl_reader *reader, kl_query query, size_t i) {
    if (query.is_signed)
        return (kl_signature_lanes){kl_load_from_pairs(query.keys + 2 * i, false),
                                    kl_load_from_pairs(query.keys + 2 * i, true)};
    return (kl_signature_lanes){kl_mix_lanes(kl_load_lanes(query.keys + i) ^ reader->salt), {0}};
}

// The same for any key i. Lanes past the query's end are arbitrary.
KL_INLINE kl_signature_lanes kl_query_some_lanes(const kl_reader *reader, kl_query query, size_t i) {
    if (KL_LIKELY(i + KL_LANES <= query.count)) return kl_query_lanes(reader, query, i);
    uint64_t last[2 * KL_LANES] = {0};
    memcpy(last, query.keys + (i << query.is_signed), (query.count - i) * sizeof *last << query.is_signed);
    query.keys = last;
    return kl_query_lanes(reader, query, 0);
}

#endif
