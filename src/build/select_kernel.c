#include "build/select.h"

#include "base/simd.h"

#if defined(__AVX2__)
// For each set of lanes, the permutation of 32-bit halves that moves them to the front.
#define LANE(lane) 2 * (lane), 2 * (lane) + 1
static const kl_u32x8 to_front[16] = {
    {0},
    {LANE(0)},
    {LANE(1)},
    {LANE(0), LANE(1)},
    {LANE(2)},
    {LANE(0), LANE(2)},
    {LANE(1), LANE(2)},
    {LANE(0), LANE(1), LANE(2)},
    {LANE(3)},
    {LANE(0), LANE(3)},
    {LANE(1), LANE(3)},
    {LANE(0), LANE(1), LANE(3)},
    {LANE(2), LANE(3)},
    {LANE(0), LANE(2), LANE(3)},
    {LANE(1), LANE(2), LANE(3)},
    {LANE(0), LANE(1), LANE(2), LANE(3)},
};
#endif

KL_INLINE void select_integers(const uint64_t *keys, size_t n, uint64_t salt, kl_hash_range range, uint64_t *hashes,
                               kl_selection *kept, bool with_indexes) {
    const size_t end = kl_min(n, KL_SIGN_BLOCK);
    size_t i = 0, count = 0;
    uint64_t digest = 0;
#if defined(__AVX2__)
    const uint64_t sign = (uint64_t)1 << 63; // AVX2 compares only signed numbers
    const uint64_t *later = n >= (size_t)2 * KL_SIGN_BLOCK ? keys + KL_SIGN_BLOCK : keys;
    kl_u64x4 sums = {0}, indexes = {0, 1, 2, 3};
#pragma GCC unroll 2
    for (; i + 4 <= end; i += 4, indexes += 4) {
        __builtin_prefetch(later + i);
        kl_u64x4 mixed = kl_load_vector(keys + i) ^ salt;
        mixed = KL_MIX(mixed);
        sums += mixed;
        const kl_i64x4 outside = (kl_i64x4)(mixed - (range.first ^ sign)) > (int64_t)(range.span ^ sign);
        const unsigned inside = (unsigned)_mm256_movemask_pd((__m256d)outside) ^ 15;
        kl_put_vector(hashes + count, (kl_u64x4)_mm256_permutevar8x32_epi32((__m256i)mixed, (__m256i)to_front[inside]));
        if (with_indexes)
            kl_put_vector(kept->indexes + count,
                          (kl_u64x4)_mm256_permutevar8x32_epi32((__m256i)indexes, (__m256i)to_front[inside]));
        count += kl_count_ones(inside);
    }
    digest = sums[0] + sums[1] + sums[2] + sums[3];
#endif
    for (; i < end; i++) {
        const uint64_t hash = kl_sign_u64(keys[i], salt).high;
        digest += hash;
        hashes[count] = hash;
        if (with_indexes) kept->indexes[count] = i;
        count += hash - range.first <= range.span;
    }
    kept->count = count;
    kept->digest = digest;
}

void KL_KERNEL(kl_select_integers)(const uint64_t *keys, size_t n, uint64_t salt, kl_hash_range range, uint64_t *hashes,
                                   kl_selection *kept) {
    if (kept->wants_indexes)
        select_integers(keys, n, salt, range, hashes, kept, true);
    else
        select_integers(keys, n, salt, range, hashes, kept, false);
}
