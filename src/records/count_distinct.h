// Merging a set's repeated keys, to count the distinct ones and to find conflicts.
#ifndef KL_RECORDS_COUNT_DISTINCT_H
#define KL_RECORDS_COUNT_DISTINCT_H

#include "records/each_part.h"

// Updates the set's counts, and the builder's values. Returns false if the job has stopped, or if a key's records
// cannot be merged: then the job still runs, and `culprit` has the least such key.
// If it `keeps` the merged records, they take the place of the set's own, so that no later loop merges them again.
bool kl_count_distinct(keyless_builder *builder, kl_set *set, bool keeps, kl_culprit *culprit);

#endif
