// A hash table that counts 64-bit signatures. Each costs one cache line, which makes it the fastest way to merge the
// repeats of integers and k-mers.
#ifndef KL_RECORDS_COUNTERS_H
#define KL_RECORDS_COUNTERS_H

#include "records/record.h"

typedef struct kl_counter {
    uint64_t signature, count; // the count of an empty slot is 0
} kl_counter;

typedef struct kl_counters {
    kl_counter *slots;
    size_t slot_count, keys, most_keys;
    uint64_t multiplier;
} kl_counters;

// Takes room for `capacity` keys, and uses only as much of it as suits `expected` keys, to stay in the cache.
void kl_counters_init(kl_counters *counters, size_t capacity, size_t expected, kl_arena *arena);

// Returns false once there are more than `most_keys` keys.
bool kl_count_signatures(kl_counters *counters, const uint64_t *signatures, size_t count);

#endif
