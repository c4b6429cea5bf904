// Method `bbhash`: Limasset, Rizk, Chikhi and Peterlongo, "Fast and Scalable Minimal Perfect Hashing for Massive Key
// Sets" (2017).
//
// Each level hashes the keys that remain into a bit array of gamma times their number, and keeps the bits that exactly
// one key hit. The other keys go on to the next level, and after the last into a plain table. A key's number is the
// rank of the first set bit that it hits.
#ifndef KL_READ_BBHASH_H
#define KL_READ_BBHASH_H

#include "read/reader.h"

enum { KL_BBHASH_MOST_LEVELS = 64, KL_BBHASH_LEAST_RANK_BITS = 6, KL_BBHASH_MOST_RANK_BITS = 16 };

// The levels lie end to end in one bit array, which is padded to a multiple of 512 bits.
// Followed by each level's size in bits, a multiple of 64.
typedef struct kl_bbhash_root {
    uint64_t levels;
    uint64_t rank_bits;   // log2 of the bits between rank samples
    uint64_t is_imported; // keys are hashed as the authors' BooPHF.h does
    uint64_t bits_at, ranks_at, rest_at, rest_count, cells_at;
} kl_bbhash_root;

typedef struct kl_bbhash_descriptor {
    kl_bbhash_root root;
    uint64_t sizes[KL_BBHASH_MOST_LEVELS];
} kl_bbhash_descriptor;

// The table of last resort is sorted by signature.
typedef struct kl_bbhash_rest {
    kl_signature signature;
    uint64_t index;
} kl_bbhash_rest;

KL_INLINE uint64_t kl_bbhash_position(kl_signature signature, uint64_t salt, uint64_t size) {
    return kl_mulhi(kl_remix(signature, salt), size);
}

KL_INLINE bool kl_test_bit(const void *bits, uint64_t position) {
    return kl_load_word(bits, position / 64) >> position % 64 & 1;
}

typedef struct kl_bbhash_level {
    uint64_t salt, size, first;
} kl_bbhash_level;

typedef struct kl_bbhash_reader {
    kl_reader base;
    const uint8_t *bits, *ranks, *rest, *cells;
    uint64_t rest_count;
    unsigned levels, rank_bits;
    bool reports_misses; // a key that is nowhere gets KEYLESS_ABSENT
    kl_bbhash_level level[KL_BBHASH_MOST_LEVELS];
} kl_bbhash_reader;

kl_open_fn kl_open_bbhash;

KL_DECLARE_KERNEL(const kl_lookups, kl_bbhash_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_bbhash_imported_lookups);

// ---- Building ----

// The positions from `first` to `first + count` of a level. While keys are marked, `words` holds two words per 64
// positions: those that were hit, and those that were hit again. kl_settle_slice leaves one word, the level's bits.
typedef struct kl_bbhash_slice {
    uint64_t salt, size, first, count;
    uint64_t *words;
} kl_bbhash_slice;

// These take up to KL_BBHASH_BLOCK records. With `shared`, other threads may mark the slice at the same time.
enum { KL_BBHASH_BLOCK = 256 };
void kl_mark_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape, bool shared);

// Copies out the records that fall in a settled slice and have no bit there, and returns their number.
size_t kl_sift_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape,
                    uint64_t *left);

// Returns the number of keys that it places.
uint64_t kl_settle_slice(const kl_bbhash_slice *slice);

#endif
