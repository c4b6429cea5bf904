#include "records/select.h"

#include "read/lanes.h"

KL_INLINE void select_integers(const uint64_t *keys, size_t n, uint64_t salt, kl_hash_range range, uint64_t *hashes,
                               kl_selection *kept, bool with_indexes) {
    const size_t end = kl_min(n, KL_SIGN_BLOCK);
    size_t i = 0, count = 0;
    uint64_t digest = 0;
    const uint64_t *later = n >= (size_t)2 * KL_SIGN_BLOCK ? keys + KL_SIGN_BLOCK : keys;
    kl_lanes sums = {0}, indexes = kl_lane_numbers();
#pragma GCC unroll 2
    for (; i + KL_LANES <= end; i += KL_LANES, indexes += KL_LANES) {
        __builtin_prefetch(later + i);
        const kl_lanes mixed = kl_mix_lanes(kl_load_lanes(keys + i) ^ salt);
        const unsigned inside = kl_lanes_at_most(mixed - range.first, range.span);
        sums += mixed;
        kl_put_lanes(hashes + count, kl_keep_lanes(mixed, inside));
        if (with_indexes) kl_put_lanes(kept->indexes + count, kl_keep_lanes(indexes, inside));
        count += kl_count_lanes(inside);
    }
    for (size_t lane = 0; lane < KL_LANES; lane++) digest += sums[lane];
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
