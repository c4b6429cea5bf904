// Gathers a part's records, merging those of one key by the rule for repeats. Memory follows the distinct keys.
#ifndef KL_RECORDS_MERGE_H
#define KL_RECORDS_MERGE_H

#include "records/job.h"
#include "records/record.h"

typedef struct kl_merger {
    const keyless_options *options;
    kl_part part;
    size_t capacity, slot_count;
    uint32_t *slots; // a record's index + 1, or 0
    kl_i128 *sums;
    uint64_t salt;
    bool refuses_repeats; // with KEYLESS_ERROR_LIMIT
    bool has_ties;        // some key has two values at one place
    // KEYLESS_ERROR_LIMIT past the capacity; KEYLESS_ERROR_DUPLICATE or _RANGE for the least such key.
    keyless_status fault;
    kl_signature culprit;
} kl_merger;

// Lays the merger out in the arena. Without `merging` it only collects.
void kl_merger_init(kl_merger *merger, const keyless_options *options, kl_shape shape, size_t capacity, bool merging,
                    kl_arena *arena);

// These two are kl_records_fn. When `sums` is set, pass every record through the first and then through the second,
// and end with kl_finish_sums.
bool kl_merge_records(void *merger, const uint64_t *records, size_t count);
bool kl_sum_records(void *merger, const uint64_t *records, size_t count);
void kl_finish_sums(kl_merger *merger);

// When merging has set `has_ties`, pass every record through this too. A tie is a fault only at the place that is kept,
// so the order of arrival decides nothing.
bool kl_check_ties(void *merger, const uint64_t *records, size_t count);

#endif
