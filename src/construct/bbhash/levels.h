// The steps that build a level of a `bbhash`; read/bbhash.h has the idea.
#ifndef KL_CONSTRUCT_BBHASH_LEVELS_H
#define KL_CONSTRUCT_BBHASH_LEVELS_H

#include "read/bbhash.h"
#include "records/record.h"

// The positions from `first` to `first + count` of a level. While keys are marked, `words` holds two words per 64
// positions: those that were hit, and those that were hit again. kl_settle_slice leaves one word, the level's bits.
typedef struct kl_bbhash_slice {
    uint64_t salt, size, first, count;
    uint64_t *words;
} kl_bbhash_slice;

// These take up to KL_BBHASH_BLOCK records. With `shared`, other threads may mark the slice at the same time.
void kl_mark_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape, bool shared);

// Copies out the records that fall in a settled slice and have no bit there, and returns their number.
size_t kl_sift_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape,
                    uint64_t *left);

// Returns the number of keys that it places.
uint64_t kl_settle_slice(const kl_bbhash_slice *slice);

#endif
