// Method `cascade`: the cascade of Bloom filters in Chazelle, Kilian, Rubinfeld and Tal, "The Bloomier Filter" (2004).
//
// Each level has a Bloom filter for each value. A key that passes exactly one has that value, and one that passes none
// is absent. One that passes several goes on to the next level, which holds only such keys. Each level has twice the
// hash functions of the last, so the levels shrink doubly exponentially.
#ifndef KL_READ_CASCADE_H
#define KL_READ_CASCADE_H

#include "read/reader.h"

enum { KL_CASCADE_MOST_VALUES = 16, KL_CASCADE_MOST_LEVELS = 12, KL_CASCADE_MOST_HASHES = 72, KL_CASCADE_BLOCK = 256 };

typedef struct kl_bloom_entry {
    uint64_t at, bits; // a filter of no keys has no bits
} kl_bloom_entry;

// Followed by `levels` times `value_count` of kl_bloom_entry.
typedef struct kl_cascade_root {
    uint64_t value_count, levels, first_hashes;
    uint64_t values[KL_CASCADE_MOST_VALUES];
} kl_cascade_root;

typedef struct kl_bloom {
    const uint8_t *bytes;
    uint64_t bits, salt;
    unsigned hashes;
} kl_bloom;

KL_INLINE kl_bloom kl_make_bloom(const kl_cascade_root *root, size_t level, size_t value, const uint8_t *bytes,
                                 uint64_t bits) {
    return (kl_bloom){bytes, bits, kl_salt(level * KL_CASCADE_MOST_VALUES + value),
                      (unsigned)kl_min(root->first_hashes << level, KL_CASCADE_MOST_HASHES)};
}

// Each position comes from a hash of its own. Stepping by a second hash would put a floor under the false-positive
// rate.
KL_INLINE uint64_t kl_bloom_position(const kl_bloom *bloom, kl_signature signature, unsigned hash) {
    return kl_mulhi(kl_remix(signature, bloom->salt + hash * KL_GOLDEN), bloom->bits);
}

// These take up to KL_CASCADE_BLOCK keys. The second sets bit `value` of passed[i] for each key that the filter holds.
void kl_bloom_insert(const kl_bloom *bloom, uint8_t *bytes, const kl_signature *keys, size_t count);
void kl_bloom_test(const kl_bloom *bloom, const kl_signature *keys, size_t count, unsigned value, uint16_t *passed);

typedef struct kl_cascade_reader {
    kl_reader base;
    kl_cascade_root root;
    const uint8_t *image, *entries;
} kl_cascade_reader;

kl_open_fn kl_open_cascade;

#endif
