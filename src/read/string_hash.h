// Signatures of strings: XXH3-128, by Yann Collet.
#ifndef KL_READ_STRING_HASH_H
#define KL_READ_STRING_HASH_H

#include "keyless.h"
#include "os/isa.h"
#include "read/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "keyless needs xxHash 0.8 or later: earlier versions of XXH3 give other hashes, so members would look absent"
#endif

KL_INLINE kl_signature kl_sign_bytes(const void *data, size_t size, uint64_t seed) {
    // Strings can be made to collide under many of XXH3's seeds that are close together, so the seed is mixed. The two
    // calls agree for seed 0, where the compiler folds the constants.
    const XXH128_hash_t hash = seed ? XXH3_128bits_withSeed(data, size, kl_mix(seed)) : XXH3_128bits(data, size);
    return (kl_signature){hash.high64, hash.low64};
}

enum { KL_SIGN_BLOCK = 512 };

// Signs the first KL_SIGN_BLOCK strings, or all n if they are fewer, and prefetches those after them. Signature i goes
// to the two words at out + 2 * i. Unless `wanted` is NULL, each signature's byte there is prefetched too.
typedef void kl_sign_strings_fn(const keyless_bytes *strings, size_t n, uint64_t seed, const kl_spread *wanted,
                                uint64_t *out);
KL_DECLARE_KERNEL(kl_sign_strings_fn, kl_sign_strings);

typedef uint64_t kl_checksum_fn(const void *data, size_t size, uint64_t seed);
KL_DECLARE_KERNEL(kl_checksum_fn, kl_checksum);

#endif
