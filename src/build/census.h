// Counts the distinct keys of an input that may repeat them.
#ifndef KL_CENSUS_H
#define KL_CENSUS_H

#include "build/visit.h"

// Sets the set's `keys`, `excluded` and `merging`, narrows builder->values to the values that are kept, and marks the
// strings in use. A repeat that is not allowed fails it, and sets the culprit.
bool kl_take_census(keyless_builder *builder, kl_set *set);

#endif
