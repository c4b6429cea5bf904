// Signing a block of keys, and keeping those whose signatures lie in a range.
#ifndef KL_RECORDS_SELECT_H
#define KL_RECORDS_SELECT_H

#include "os/isa.h"
#include "read/string_hash.h"

// The high halves from `first` to `first + span`.
typedef struct kl_hash_range {
    uint64_t first, span;
} kl_hash_range;

#define KL_ALL_HASHES ((kl_hash_range){0, UINT64_MAX})

// The keys that are kept, in order.
typedef struct kl_selection {
    bool wants_indexes; // set by the caller
    size_t count;
    uint64_t digest; // the sum of the high halves, kept or not
    uint64_t indexes[KL_SIGN_BLOCK];
} kl_selection;

// Takes the first KL_SIGN_BLOCK of n keys, and prefetches those after them. `hashes` is as long as the indexes.
typedef void kl_select_integers_fn(const uint64_t *keys, size_t n, uint64_t salt, kl_hash_range range, uint64_t *hashes,
                                   kl_selection *kept);
KL_DECLARE_KERNEL(kl_select_integers_fn, kl_select_integers);

#endif
