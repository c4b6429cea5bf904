// Counts the distinct keys of an input that may repeat them, and explains a repeat that is not allowed.
#ifndef KL_CENSUS_H
#define KL_CENSUS_H

#include "build/visit.h"

// Sets the set's `keys`, `excluded` and `merging`, narrows builder->values to the values that are kept, and marks the
// strings in use.
bool kl_take_census(keyless_builder *builder, kl_set *set);

// A key as errors show it: quoted, escaped, and shortened to fit.
void kl_quote_key(char *out, size_t capacity, keyless_bytes key);

// Replaces the job's failure by one that names the key and its places, as far as they can be found.
void kl_explain_conflict(keyless_builder *builder, kl_signature culprit);

#endif
