// Counts the distinct keys of an input that may repeat them.
#ifndef KL_RECORDS_COUNT_DISTINCT_H
#define KL_RECORDS_COUNT_DISTINCT_H

#include "records/each_part.h"

// Sets the set's `keys`, `excluded` and `merging`, narrows builder->values to the values that are kept, and marks the
// strings in use. A repeat that is not allowed fails it, and sets the culprit.
bool kl_count_distinct(keyless_builder *builder, kl_set *set);

#endif
