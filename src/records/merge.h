// Gathers a part's records, merging those of one key by the rule for repeats. Memory follows the distinct keys.
#ifndef KL_RECORDS_MERGE_H
#define KL_RECORDS_MERGE_H

#include "records/counters.h"
#include "records/histogram.h"

typedef enum kl_gathering {
    KL_COLLECTS, // the keys are distinct
    KL_CHECKS,   // they should be, and a repeat is a KEYLESS_ERROR_LIMIT
    KL_MERGES,
} kl_gathering;

typedef struct kl_merger {
    const keyless_options *options;
    kl_gathering gathering;
    kl_shape incoming;
    kl_part part;
    size_t capacity, slot_count;
    uint32_t *slots;  // a record's index + 1, or 0
    uint64_t *counts; // of each key's records, if they matter
    kl_i128 *sums;
    kl_counters counters; // takes the place of the three above for records of one word
    uint64_t salt;
    bool has_ties; // some key has two values at one place
    // KEYLESS_ERROR_LIMIT past the capacity; KEYLESS_ERROR_DUPLICATE or _RANGE for the least such key.
    keyless_status fault;
    kl_signature culprit;
} kl_merger;

// Lays the merger out in the arena, for a part of this shape. It is fastest if the part has about `expected` keys, and
// may fail with KEYLESS_ERROR_LIMIT if it has many more.
void kl_merger_init(kl_merger *merger, const keyless_options *options, kl_gathering gathering, kl_shape shape,
                    size_t capacity, size_t expected, kl_arena *arena);

// These two are kl_records_fn, whose context is the merger. When `sums` is set, pass every record through the first and
// then through the second, and end with kl_finish_sums.
bool kl_merge_records(void *context, const uint64_t *records, size_t count);
bool kl_sum_records(void *context, const uint64_t *records, size_t count);
void kl_finish_sums(kl_merger *merger);

// When merging has set `has_ties`, pass every record through this too. A tie is a fault only at the place that is kept,
// so the order of arrival decides nothing.
bool kl_check_ties(void *context, const uint64_t *records, size_t count);

// Leaves in the part the keys that the count limits and the rule for repeats keep. Returns the number of keys that it
// had before, which it adds to the histogram unless that is NULL.
size_t kl_finish_merging(kl_merger *merger, kl_histogram *histogram);

#endif
