// Signatures of strings: XXH3-128, by Yann Collet.
#ifndef KL_READ_STRING_HASH_H
#define KL_READ_STRING_HASH_H

#include "keyless.h"
#include "read/lanes.h"

#ifndef XXH_INLINE_ALL
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "keyless needs xxHash 0.8 or later: earlier versions of XXH3 give other hashes, so members would look absent"
#endif

KL_INLINE kl_signature kl_sign_bytes(const void *data, size_t size, uint64_t seed) {
    // Strings can be made to collide under many of XXH3's seeds that are close together, so the seed is mixed. The two
    // calls agree for seed 0, where the compiler folds the constants.
    const XXH128_hash_t hash =
        KL_SMALL || KL_UNLIKELY(seed) ? XXH3_128bits_withSeed(data, size, kl_mix(seed)) : XXH3_128bits(data, size);
    return (kl_signature){hash.high64, hash.low64};
}

// These two sign under seed 0. The second puts the code for short strings into its caller, which spares them a call.
KL_RARE __attribute__((flatten)) kl_signature kl_sign_plain(const void *data, size_t size) {
    return kl_sign_bytes(data, size, 0);
}

KL_INLINE __attribute__((flatten)) kl_signature kl_sign_plain_inline(const void *data, size_t size) {
    return KL_LIKELY(size <= 64) ? kl_sign_bytes(data, size, 0) : kl_sign_plain(data, size);
}

enum { KL_SIGN_BLOCK = 512 };

// ---- Blocks of strings ----
//
// XXH3 branches on the length at 8, 16, 32 and 64 bytes, and with mixed lengths the mispredictions cost more than
// the hashing. So a block's strings are signed one class of lengths at a time, each in a loop of its own.

typedef struct kl_signing {
    const keyless_bytes *strings;
    uint64_t *out;
    size_t count;
    const keyless_bytes *ahead; // the next string to prefetch
    uint64_t seed;
    kl_spread wanted;
} kl_signing;

// Lists the strings of `least` to `most` bytes, and returns their number.
KL_INLINE size_t kl_find_class(const kl_signing *block, size_t least, size_t most, uint64_t *members) {
    size_t i = 0, count = 0;
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): with one lane, the next loop does it all
    for (kl_lanes indexes = kl_lane_numbers(); KL_LANES > 1 && i + KL_LANES <= block->count;
         i += KL_LANES, indexes += KL_LANES) {
        const unsigned chosen =
            kl_lanes_at_most(kl_load_from_pairs((const uint64_t *)(block->strings + i), true) - least, most - least);
        kl_put_lanes(members + count, kl_keep_lanes(indexes, chosen));
        count += kl_count_lanes(chosen);
    }
    for (; i < block->count; i++) {
        members[count] = i;
        count += block->strings[i].size - least <= most - least;
    }
    return count;
}

KL_INLINE size_t kl_sign_class(kl_signing *block, size_t least, size_t most, uint64_t seed) {
    uint64_t members[KL_SIGN_BLOCK], *const out = block->out;
    const size_t count = kl_find_class(block, least, most, members);
    const keyless_bytes *const strings = block->strings, *const ahead = block->ahead;
    const kl_spread wanted = block->wanted;
    for (size_t member = 0; member < count; member++) {
        const size_t i = members[member]; // NOLINT(clang-analyzer-core.uninitialized.Assign): counted above
        if (strings[i].size < least || strings[i].size > most) __builtin_unreachable();
        __builtin_prefetch(ahead[member].data);
        const kl_signature signature = kl_sign_bytes(strings[i].data, strings[i].size, seed);
        if (wanted.size) __builtin_prefetch(wanted.bytes + kl_mulhi(signature.high, wanted.size));
        out[2 * i] = signature.high;
        out[2 * i + 1] = signature.low;
    }
    block->ahead += count;
    return count;
}

#define KL_DEFINE_CLASS(name, least, most)                                                                             \
    KL_OUTLINE __attribute__((flatten)) size_t name(kl_signing *block) {                                               \
        return block->seed ? kl_sign_class(block, least, most, block->seed) : kl_sign_class(block, least, most, 0);    \
    }

KL_DEFINE_CLASS(kl_sign_up_to_8, 0, 8)
KL_DEFINE_CLASS(kl_sign_up_to_16, 9, 16)
KL_DEFINE_CLASS(kl_sign_up_to_32, 17, 32)
KL_DEFINE_CLASS(kl_sign_up_to_64, 33, 64)
KL_DEFINE_CLASS(kl_sign_longer, 65, SIZE_MAX)

// Signs the first KL_SIGN_BLOCK strings, or all n if they are fewer, and prefetches those after them. Signature i goes
// to the two words at out + 2 * i. Each signature's byte in `wanted` is prefetched too, unless that is empty.
// NOLINTNEXTLINE(readability-non-const-parameter): written through the block
static inline void kl_sign_strings(const keyless_bytes *strings, size_t n, uint64_t seed, kl_spread wanted,
                                   uint64_t *out) {
    static size_t (*const classes[])(kl_signing *) = {kl_sign_up_to_32, kl_sign_up_to_16, kl_sign_up_to_64,
                                                      kl_sign_up_to_8, kl_sign_longer};
    const size_t count = kl_min(n, KL_SIGN_BLOCK);
    kl_signing block = {strings, out, count, strings + kl_min(count, n - count), seed, wanted};
    for (size_t i = 0, done = 0; done < count; i++) done += classes[i](&block);
}

#endif
