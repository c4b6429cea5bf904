// Signatures: all that a table knows of a key.
#ifndef KL_READ_HASH_H
#define KL_READ_HASH_H

#include "read/bits.h"

// `high` places the key. `low` is 0 for integers, whose `high` is a bijection of the key and so never collides.
typedef struct kl_signature {
    uint64_t high, low;
} kl_signature;

// An array in which a signature stands for byte mulhi(high, size).
typedef struct kl_spread {
    const uint8_t *bytes;
    uint64_t size;
} kl_spread;

// The multipliers of SplitMix64 (Steele, Lea and Flood; Stafford's variant 13), and their inverses modulo 2^64.
#define KL_MIX_1 UINT64_C(0xbf58476d1ce4e5b9)
#define KL_MIX_2 UINT64_C(0x94d049bb133111eb)
#define KL_UNMIX_1 UINT64_C(0x96de1b173f119089)
#define KL_UNMIX_2 UINT64_C(0x319642b2d24d8ec3)
#define KL_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

// A bijection. It needs no closing shift: every user reads the top bits, or multiplies again.
// Like the other macros here, it takes vectors too.
#define KL_MIX(x) ((x) = ((x) ^ (x) >> 32) * KL_MIX_1, ((x) ^ (x) >> 32) * KL_MIX_2)
KL_INLINE uint64_t kl_mix(uint64_t x) { return KL_MIX(x); }

KL_INLINE uint64_t kl_unmix(uint64_t x) {
    x *= KL_UNMIX_2;
    x = (x ^ x >> 32) * KL_UNMIX_1;
    return x ^ x >> 32;
}

// Both halves of a product, so that every bit of the result depends on every bit of x.
KL_INLINE uint64_t kl_fold(uint64_t x, uint64_t multiplier) {
    uint64_t low;
    const uint64_t high = kl_multiply(x, multiplier, &low);
    return high ^ low;
}

// Unrelated words for the numbers 0, 1, 2, ...
KL_INLINE uint64_t kl_salt(uint64_t number) { return kl_mix((number + 1) * KL_GOLDEN); }

KL_INLINE kl_signature kl_sign_u64(uint64_t key, uint64_t salt) { return (kl_signature){kl_mix(key ^ salt), 0}; }
KL_INLINE uint64_t kl_unsign_u64(kl_signature signature, uint64_t salt) { return kl_unmix(signature.high) ^ salt; }

// Two signatures that this makes collide under one salt do not under the next.
#define KL_SALTED_LOW(signature, salt) ((signature).low * ((salt) | 1) ^ (salt))

// A new `high` from the whole signature, for another level or another attempt, and the way back.
KL_INLINE uint64_t kl_remix(kl_signature signature, uint64_t salt) {
    return kl_mix(signature.high ^ KL_SALTED_LOW(signature, salt));
}

KL_INLINE kl_signature kl_unremix(kl_signature remixed, uint64_t salt) {
    return (kl_signature){kl_unmix(remixed.high) ^ KL_SALTED_LOW(remixed, salt), remixed.low};
}

// The bits that tell a member from another key which lands in the same place.
#define KL_CHECK_WORD(fold, signature) (fold((signature).high, KL_MIX_1) ^ (signature).low)
KL_INLINE uint64_t kl_check_word(kl_signature signature) { return KL_CHECK_WORD(kl_fold, signature); }

KL_INLINE bool kl_same_signature(kl_signature a, kl_signature b) { return a.high == b.high && a.low == b.low; }

KL_INLINE int kl_compare_signatures(kl_signature a, kl_signature b) {
    return a.high != b.high ? (a.high > b.high) - (a.high < b.high) : (a.low > b.low) - (a.low < b.low);
}

#endif
