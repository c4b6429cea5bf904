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

typedef struct kl_cascade_reader {
    kl_reader base;
    kl_cascade_root root;
    const uint8_t *image, *entries;
} kl_cascade_reader;

KL_INLINE unsigned kl_bit_at(const kl_bloom *bloom, uint64_t position) {
    return bloom->bytes[position / 8] >> position % 8 & 1;
}

// Sets bit `value` of passed[i] for each of up to KL_CASCADE_BLOCK keys that the filter holds.
// The keys take each hash function together, so that their cache misses overlap.
// NOLINTBEGIN(clang-analyzer-core.uninitialized.*): the lists of keys are filled as far as they are read
static inline void kl_bloom_test(const kl_bloom *bloom, const kl_signature *keys, size_t count, unsigned value,
                                 uint16_t *passed) {
    if (!bloom->bits) return;
    uint64_t positions[KL_CASCADE_BLOCK];
    uint16_t passing[KL_CASCADE_BLOCK];
    for (size_t i = 0; i < count; i++) passing[i] = (uint16_t)i;
    for (unsigned hash = 0; hash < bloom->hashes && count; hash++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(bloom->bytes + (positions[i] = kl_bloom_position(bloom, keys[passing[i]], hash)) / 8);
        for (size_t i = 0; i < count; i++) {
            passing[left] = passing[i];
            left += kl_bit_at(bloom, positions[i]);
        }
        count = left;
    }
    for (size_t i = 0; i < count; i++) passed[passing[i]] |= (uint16_t)(1 << value);
}

// NOLINTEND(clang-analyzer-core.uninitialized.*)

static inline kl_bloom_entry kl_cascade_entry_at(const kl_cascade_reader *cascade, size_t index) {
    kl_bloom_entry entry;
    memcpy(&entry, cascade->entries + index * sizeof entry, sizeof entry);
    return entry;
}

KL_INLINE kl_bloom kl_bloom_at(const kl_cascade_reader *cascade, size_t level, unsigned value) {
    const kl_bloom_entry entry = kl_cascade_entry_at(cascade, level * cascade->root.value_count + value);
    return kl_make_bloom(&cascade->root, level, value, cascade->image + entry.at, entry.bits);
}

// `passed` has a bit for each of a level's filters that holds the key.
KL_INLINE bool kl_is_ambiguous(unsigned passed) { return passed & (passed - 1); }

KL_INLINE kl_answer kl_cascade_answer_from(const kl_cascade_root *root, unsigned passed) {
    return kl_answer_if(passed, root->values[kl_lowest_one_or_64(passed) % KL_CASCADE_MOST_VALUES]);
}

static inline void kl_cascade_find_block(const kl_cascade_reader *cascade, kl_query block) {
    const kl_cascade_root *root = &cascade->root;
    kl_signature keys[KL_CASCADE_BLOCK];
    uint16_t indexes[KL_CASCADE_BLOCK], passed[KL_CASCADE_BLOCK];
    size_t count = block.count;
    for (size_t i = 0; i < count; i++) {
        keys[i] = kl_query_signature(&cascade->base, block, i);
        indexes[i] = (uint16_t)i;
    }
    for (size_t level = 0; count; level++) {
        size_t left = 0;
        memset(passed, 0, count * sizeof *passed);
        for (unsigned value = 0; level < root->levels && value < root->value_count; value++) {
            const kl_bloom bloom = kl_bloom_at(cascade, level, value);
            kl_bloom_test(&bloom, keys, count, value, passed);
        }
        for (size_t i = 0; i < count; i++) {
            kl_deliver(block, indexes[i], kl_cascade_answer_from(root, passed[i]));
            keys[left] = keys[i];
            indexes[left] = indexes[i];
            left += kl_is_ambiguous(passed[i]);
        }
        count = left;
    }
}

static inline void kl_cascade_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    (void)variant;
    for (size_t first = 0; first < query.count; first += KL_CASCADE_BLOCK)
        kl_cascade_find_block((const kl_cascade_reader *)reader, kl_query_slice(query, first, KL_CASCADE_BLOCK));
}

// The positions are tested in groups of growing size, within which cache misses overlap.
static inline bool kl_bloom_holds(const kl_bloom *bloom, kl_signature key) {
    unsigned holds = bloom->bits > 0;
    for (unsigned hash = 0; holds && hash < bloom->hashes;)
        for (const uint64_t end = kl_min(4 * hash + 4, bloom->hashes); hash < end; hash++)
            holds &= kl_bit_at(bloom, kl_bloom_position(bloom, key, hash));
    return holds;
}

static inline kl_answer kl_cascade_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    (void)variant;
    const kl_cascade_reader *cascade = (const kl_cascade_reader *)reader;
    for (size_t level = 0;; level++) {
        unsigned passed = 0;
        for (unsigned value = 0; level < cascade->root.levels && value < cascade->root.value_count; value++) {
            const kl_bloom bloom = kl_bloom_at(cascade, level, value);
            passed |= (unsigned)kl_bloom_holds(&bloom, signature) << value;
        }
        if (!kl_is_ambiguous(passed)) return kl_cascade_answer_from(&cascade->root, passed);
    }
}

#define KL_CASCADE_VARIANTS(X, ...) X(0, 0, __VA_ARGS__)

static inline int kl_open_cascade(kl_reader *reader, const kl_image *image) {
    kl_cascade_reader *cascade = (kl_cascade_reader *)reader;
    kl_cascade_root *root = &cascade->root;
    if (!kl_read_section(image, image->root, root, sizeof *root) || root->value_count > KL_CASCADE_MOST_VALUES ||
        root->levels > KL_CASCADE_MOST_LEVELS)
        return KL_UNSOUND;
    cascade->image = image->bytes;
    cascade->entries =
        kl_section(image, image->root + sizeof *root, root->levels * root->value_count * sizeof(kl_bloom_entry));
    for (size_t i = 0; cascade->entries && i < root->levels * root->value_count; i++)
        if (!kl_section(image, kl_cascade_entry_at(cascade, i).at,
                        kl_divide_up(kl_cascade_entry_at(cascade, i).bits, 8)))
            return KL_UNSOUND;
    return cascade->entries ? 0 : KL_UNSOUND;
}

#endif
