#include "construct/bbhash/levels.h"

// Lists the records that fall in the slice, with their positions there, and prefetches their words.
KL_INLINE size_t find_positions(kl_bbhash_slice slice, size_t words_per_64, const uint64_t *records, size_t count,
                                kl_shape shape, uint64_t *restrict positions, uint16_t *restrict members) {
    size_t inside = 0;
    for (size_t i = 0; i < count; i++) {
        const kl_signature signature = kl_record_signature(records + i * shape.words, shape);
        const uint64_t position = kl_bbhash_position(signature, slice.salt, slice.size) - slice.first;
        __builtin_prefetch(slice.words + (position < slice.count ? position / 64 * words_per_64 : 0));
        positions[inside] = position;
        members[inside] = (uint16_t)i;
        inside += position < slice.count;
    }
    return inside;
}

// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.UndefinedBinaryOperatorResult)
void kl_mark_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape, bool shared) {
    uint64_t positions[KL_BBHASH_BLOCK], *const words = slice->words;
    uint16_t members[KL_BBHASH_BLOCK];
    count = find_positions(*slice, 2, records, count, shape, positions, members);
    if (!shared) {
        for (size_t i = 0; i < count; i++) {
            uint64_t *pair = words + positions[i] / 64 * 2, bit = (uint64_t)1 << positions[i] % 64;
            pair[1] |= pair[0] & bit;
            pair[0] |= bit;
        }
        return;
    }
    size_t again = 0; // second hits wait for a loop of their own, which spares a mispredicted branch
    for (size_t i = 0; i < count; i++) {
        const uint64_t position = positions[again] = positions[i], bit = (uint64_t)1 << position % 64;
        again += (__atomic_fetch_or(words + position / 64 * 2, bit, __ATOMIC_RELAXED) & bit) != 0;
    }
    for (size_t i = 0; i < again; i++)
        __atomic_fetch_or(words + positions[i] / 64 * 2 + 1, (uint64_t)1 << positions[i] % 64, __ATOMIC_RELAXED);
}

size_t kl_sift_keys(const kl_bbhash_slice *slice, const uint64_t *records, size_t count, kl_shape shape,
                    uint64_t *left) {
    uint64_t positions[KL_BBHASH_BLOCK];
    uint16_t members[KL_BBHASH_BLOCK];
    const uint64_t *const words = slice->words;
    size_t kept = 0;
    count = find_positions(*slice, 1, records, count, shape, positions, members);
    for (size_t i = 0; i < count; i++) {
        kl_copy_record(left + kept * shape.words, records + (size_t)members[i] * shape.words, shape.words);
        kept += !kl_test_bit(words, positions[i]);
    }
    return kept;
}
// NOLINTEND(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.UndefinedBinaryOperatorResult)

uint64_t kl_settle_slice(const kl_bbhash_slice *slice) {
    uint64_t placed = 0, *words = slice->words;
    for (uint64_t i = 0, count = slice->count / 64; i < count; i++)
        placed += kl_count_ones(words[i] = words[2 * i] & ~words[2 * i + 1]);
    return placed;
}
