// Method `bbhash`: Limasset, Rizk, Chikhi and Peterlongo, "Fast and Scalable Minimal Perfect Hashing for Massive Key
// Sets" (2017).
//
// Each level hashes the keys that remain into a bit array of gamma times their number, and keeps the bits that exactly
// one key hit. The other keys go on to the next level, and after the last into a plain table. A key's number is the
// rank of the first set bit that it hits.
#ifndef KL_READ_BBHASH_H
#define KL_READ_BBHASH_H

#include "read/reader.h"
#include "read/simd.h"

enum {
    KL_BBHASH_MOST_LEVELS = 64,
    KL_BBHASH_LEAST_RANK_BITS = 6,
    KL_BBHASH_MOST_RANK_BITS = 16,
    KL_BBHASH_BLOCK = 256
};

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
    return kl_load_word((const uint8_t *)bits, position / 64) >> position % 64 & 1;
}

typedef struct kl_bbhash_level {
    uint64_t salt, size, first;
} kl_bbhash_level;

typedef struct kl_bbhash_reader {
    kl_reader base;
    const uint8_t *bits, *ranks, *rest, *cells;
    uint64_t rest_count;
    unsigned levels, rank_bits;
    bool is_imported;
    bool reports_misses; // a key that is nowhere gets KEYLESS_ABSENT
    kl_bbhash_level level[KL_BBHASH_MOST_LEVELS];
} kl_bbhash_reader;

enum { KL_BBHASH_ANY, KL_BBHASH_OWN }; // the second is not imported
#define KL_BBHASH_VARIANTS(X, ...) X(KL_BBHASH_OWN, 0, __VA_ARGS__) X(KL_BBHASH_ANY, 0, __VA_ARGS__)

static inline int kl_open_bbhash(kl_reader *reader, const kl_image *image) {
    kl_bbhash_reader *bbhash = (kl_bbhash_reader *)reader;
    kl_bbhash_descriptor file;
    const kl_bbhash_root *root = &file.root;
    if (!kl_read_section(image, image->root, &file.root, sizeof *root) || root->levels > KL_BBHASH_MOST_LEVELS ||
        !kl_read_section(image, image->root + sizeof *root, file.sizes, root->levels * sizeof *file.sizes) ||
        root->rank_bits < KL_BBHASH_LEAST_RANK_BITS || root->rank_bits > KL_BBHASH_MOST_RANK_BITS ||
        root->rest_count > reader->keys)
        return KL_UNSOUND;
    uint64_t total = 0;
    for (unsigned i = 0; i < root->levels; total += file.sizes[i++]) {
        if (!file.sizes[i] || file.sizes[i] / 8 > image->size) return KL_UNSOUND;
        bbhash->level[i] = (kl_bbhash_level){kl_salt(i), file.sizes[i], total};
    }
    bbhash->levels = (unsigned)root->levels;
    bbhash->rank_bits = (unsigned)root->rank_bits;
    bbhash->rest_count = root->rest_count;
    bbhash->bits = kl_section(image, root->bits_at, kl_round_up(total, 512) / 8);
    bbhash->ranks = kl_section(image, root->ranks_at, 8 * kl_divide_up(total, (uint64_t)1 << root->rank_bits));
    bbhash->rest = kl_section(image, root->rest_at, root->rest_count * sizeof(kl_bbhash_rest));
    bbhash->cells =
        kl_section(image, root->cells_at, kl_packed_bytes(reader->keys, reader->cell.bits) + KL_CELL_PADDING);
    bbhash->is_imported = root->is_imported;
    if (!bbhash->bits || !bbhash->ranks || !bbhash->rest || !bbhash->cells) return KL_UNSOUND;
    return root->is_imported ? KL_BBHASH_ANY : KL_BBHASH_OWN;
}

KL_INLINE const kl_bbhash_reader *kl_as_bbhash(const kl_reader *reader) { return (const kl_bbhash_reader *)reader; }

// ---- Hashing ----

// What BooPHF.h computes for a 64-bit key with its default hasher: a seeded form of Thomas Wang's integer hash for the
// first two levels, and then xorshift128+ from those two.
KL_INLINE uint64_t kl_imported_seed_hash(uint64_t key, uint64_t seed) {
    uint64_t x = seed ^ seed << 7 ^ key * (seed >> 3) ^ ~((seed << 11) + (key ^ seed >> 5));
    x = (x << 21) - x - 1;
    x = (x ^ x >> 24) * 265;
    x = (x ^ x >> 14) * 21;
    return (x ^ x >> 28) * 0x80000001;
}

// A key on its way down the levels. An imported table keeps the generator's state in place of the signature.
typedef kl_signature kl_walker;

KL_INLINE kl_walker kl_start_walk(const kl_reader *reader, kl_signature signature, bool is_imported) {
    if (!is_imported) return signature;
    const uint64_t key = kl_unsign_u64(signature, reader->salt);
    return (kl_walker){kl_imported_seed_hash(key, 0xaaaaaaaa55555555), kl_imported_seed_hash(key, 0x33333333cccccccc)};
}

// The key's position in the whole bit array. Levels must be taken in order.
KL_INLINE uint64_t kl_bbhash_step(const kl_bbhash_level *level, unsigned depth, kl_walker *walk, bool is_imported) {
    if (!is_imported) return level->first + kl_bbhash_position(*walk, level->salt, level->size);
    if (depth < 2) return level->first + kl_mulhi(depth ? walk->low : walk->high, level->size);
    const uint64_t older = walk->high ^ walk->high << 23, newer = walk->low;
    *walk = (kl_walker){newer, older ^ older >> 17 ^ newer ^ newer >> 26};
    return level->first + kl_mulhi(walk->low + newer, level->size);
}

// ---- From a position to a number ----

KL_INLINE const uint8_t *kl_bbhash_sample_of(const kl_bbhash_reader *bbhash, uint64_t position) {
    return bbhash->ranks + (position >> bbhash->rank_bits) * 8;
}

// Whole cache lines are counted through a mask, since a loop of varying length would be mispredicted.
KL_INLINE uint64_t kl_bbhash_rank(const kl_bbhash_reader *bbhash, uint64_t position) {
    const uint64_t line = position / 512 * 512, sampled = position >> bbhash->rank_bits << bbhash->rank_bits;
    const uint8_t *bits = bbhash->bits + line / 8;
    uint64_t ones = kl_load(kl_bbhash_sample_of(bbhash, position)) + kl_count_line_ones(bits, position % 512);
    if (KL_UNLIKELY(bbhash->rank_bits != 9)) {
        for (uint64_t at = sampled; at < line; at += 512) ones += kl_count_line_ones(bbhash->bits + at / 8, 512);
        if (sampled > line) ones -= kl_count_line_ones(bits, sampled - line);
    }
    return kl_min(ones, bbhash->base.keys - 1);
}

// Any other key gets some number, as it would from a set bit.
KL_RARE uint64_t kl_search_rest(const kl_bbhash_reader *bbhash, kl_signature signature) {
    for (uint64_t low = 0, high = bbhash->rest_count; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        kl_bbhash_rest entry;
        memcpy(&entry, bbhash->rest + middle * sizeof entry, sizeof entry);
        const int order = kl_compare_signatures(signature, entry.signature);
        if (order == 0) return kl_min(entry.index, bbhash->base.keys - 1);
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return bbhash->reports_misses ? KEYLESS_ABSENT : kl_mulhi(signature.high, bbhash->base.keys);
}

KL_INLINE kl_answer kl_bbhash_check(const kl_reader *reader, kl_signature signature, uint64_t index) {
    if (!reader->cell.bits) return (kl_answer){index, true};
    const kl_cell cell = kl_load_cell(&reader->cell, kl_as_bbhash(reader)->cells, index);
    return kl_answer_if(kl_answer_from_cell(&reader->cell, kl_check_word(signature), cell).found, index);
}

// ---- One key ----

KL_INLINE kl_answer kl_bbhash_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    const kl_bbhash_reader *bbhash = kl_as_bbhash(reader);
    const bool is_imported = variant == KL_BBHASH_ANY && bbhash->is_imported;
    kl_walker walk = kl_start_walk(reader, signature, is_imported);
    // Two levels at a time: that way 85% of keys leave at the first branch, not 61%.
    for (unsigned depth = 0; depth < bbhash->levels; depth += 2) {
        const uint64_t first = kl_bbhash_step(&bbhash->level[depth], depth, &walk, is_imported);
        const uint64_t second = depth + 1 < bbhash->levels
                                    ? kl_bbhash_step(&bbhash->level[depth + 1], depth + 1, &walk, is_imported)
                                    : first;
        const uint64_t in_first = kl_test_bit(bbhash->bits, first), in_second = kl_test_bit(bbhash->bits, second);
        __builtin_prefetch(kl_bbhash_sample_of(bbhash, first));
        if (KL_LIKELY(in_first + in_second))
            return kl_bbhash_check(reader, signature, kl_bbhash_rank(bbhash, second ^ ((first ^ second) & -in_first)));
    }
    return kl_bbhash_check(reader, signature, kl_search_rest(bbhash, signature));
}

// ---- Batches: a block of keys goes down the levels together ----

// NOLINTBEGIN(clang-analyzer-core.*): the lists of keys are filled as far as they are read
KL_INLINE void kl_bbhash_find_block(const kl_reader *reader, kl_query block, bool is_imported) {
    const kl_bbhash_reader *bbhash = kl_as_bbhash(reader);
    const uint8_t *const bits = bbhash->bits;
    kl_walker walks[KL_BBHASH_BLOCK];
    uint64_t results[KL_BBHASH_BLOCK];
    uint16_t walking[KL_BBHASH_BLOCK], placed[KL_BBHASH_BLOCK];
    size_t walking_count = block.count, placed_count = 0;
    for (size_t i = 0; i < block.count; i++) {
        walks[i] = kl_start_walk(reader, kl_query_signature(reader, block, i), is_imported);
        walking[i] = (uint16_t)i;
    }
    for (unsigned depth = 0; depth < bbhash->levels && walking_count; depth++) {
        const kl_bbhash_level level = bbhash->level[depth];
        const size_t count = walking_count;
        for (size_t i = 0; i < count; i++) {
            results[walking[i]] = kl_bbhash_step(&level, depth, &walks[walking[i]], is_imported);
            __builtin_prefetch(bits + results[walking[i]] / 8);
        }
        walking_count = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t key = walking[i];
            const bool is_set = kl_test_bit(bits, results[key]);
            __builtin_prefetch(kl_bbhash_sample_of(bbhash, results[key] & -(uint64_t)is_set));
            walking[walking_count] = placed[placed_count] = key;
            walking_count += !is_set;
            placed_count += is_set;
        }
    }
    for (size_t i = 0; i < placed_count; i++) {
        results[placed[i]] = kl_bbhash_rank(bbhash, results[placed[i]]);
        if (reader->cell.bits) __builtin_prefetch(bbhash->cells + results[placed[i]] * reader->cell.bits / 8);
    }
    for (size_t i = 0; i < walking_count; i++)
        results[walking[i]] = kl_search_rest(bbhash, kl_query_signature(reader, block, walking[i]));
    if (!reader->cell.bits)
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, (kl_answer){results[i], true});
    else
        for (size_t i = 0; i < block.count; i++)
            kl_deliver(block, i, kl_bbhash_check(reader, kl_query_signature(reader, block, i), results[i]));
}
// NOLINTEND(clang-analyzer-core.*)

KL_INLINE void kl_bbhash_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    for (size_t first = 0; first < query.count; first += KL_BBHASH_BLOCK) // only an imported table has variant 0 here
        kl_bbhash_find_block(reader, kl_query_slice(query, first, KL_BBHASH_BLOCK), variant == KL_BBHASH_ANY);
}

#endif
