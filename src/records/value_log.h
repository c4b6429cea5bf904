// The values that stay outside the dictionary: rows, and the strings that come once it is frozen. Each lies here beside
// its key's signature, and its record in the store has a hash of it, so that merging can tell equal values.
#ifndef KL_RECORDS_VALUE_LOG_H
#define KL_RECORDS_VALUE_LOG_H

#include "records/each_part.h"

bool kl_start_value_log(keyless_builder *builder);

// Logs those of a block's values that the dictionary did not take. `ids` are what it gave for them.
bool kl_log_values(keyless_builder *builder, kl_block block, const uint64_t *ids);

KL_INLINE kl_signature kl_logged_signature(const kl_bins *log, keyless_bytes value) {
    return (kl_signature){kl_head_word(log, value, 0),
                          log->head_bytes > sizeof(uint64_t) ? kl_head_word(log, value, 1) : 0};
}

// Leaves in the log exactly one value for each key of the merged set: it gains those in the dictionary, which is
// emptied, and loses those of repeats. Doing so again changes nothing.
bool kl_complete_value_log(keyless_builder *builder, kl_set *set);

#endif
