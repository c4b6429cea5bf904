// As many 64-bit words as the kernel's instruction set works on at once. Vectors narrower than AVX2's multiply more
// slowly than scalar code does, so there a lane is alone.
#ifndef KL_READ_LANES_H
#define KL_READ_LANES_H

#include "read/hash.h"
#include "read/simd.h"

#if defined(__AVX512DQ__)
#define KL_LANES 8
#elif defined(__AVX2__)
#define KL_LANES 4
#else
#define KL_LANES 1
#endif

typedef uint64_t kl_lanes __attribute__((vector_size(8 * KL_LANES)));

KL_INLINE kl_lanes kl_all_lanes(uint64_t x) { return (kl_lanes){0} + x; }

KL_INLINE kl_lanes kl_load_lanes(const uint64_t *from) {
    kl_lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

KL_INLINE void kl_put_lanes(uint64_t *to, kl_lanes lanes) { memcpy(to, &lanes, sizeof lanes); }

// The first, or the second, word of each of KL_LANES pairs.
KL_INLINE kl_lanes kl_load_from_pairs(const uint64_t *pairs, bool second) {
#if KL_LANES == 1
    return kl_load_lanes(pairs + second);
#else
    const kl_lanes a = kl_load_lanes(pairs), b = kl_load_lanes(pairs + KL_LANES);
#if KL_LANES == 4
    return second ? __builtin_shufflevector(a, b, 1, 3, 5, 7) : __builtin_shufflevector(a, b, 0, 2, 4, 6);
#else
    return second ? __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15)
                  : __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
#endif
#endif
}

// For numbers below 2^63.
KL_INLINE kl_lanes kl_min_lanes(kl_lanes a, kl_lanes b) {
    typedef int64_t signed_lanes __attribute__((vector_size(sizeof(kl_lanes))));
    return a ^ ((a ^ b) & (kl_lanes)((signed_lanes)b < (signed_lanes)a));
}

// Reads the word at each offset. A loop of its own is faster than gather instructions, and than scalar loads
// within a long chain of arithmetic.
KL_INLINE void kl_gather(const uint8_t *bytes, const uint64_t *offsets, size_t count, uint64_t *words) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) words[i] = kl_load(bytes + offsets[i]);
}

// ---- Products ----

#if KL_LANES == 1

KL_INLINE kl_lanes kl_mulhi_narrow(kl_lanes x, kl_lanes factor) { return (kl_lanes){kl_mulhi(x[0], factor[0])}; }

KL_INLINE kl_lanes kl_multiply_halves(kl_lanes a, kl_lanes b) { return (a & UINT32_MAX) * (b & UINT32_MAX); }

KL_INLINE kl_lanes kl_multiply_lanes(kl_lanes x, kl_lanes factor, kl_lanes *low_halves) {
    uint64_t low;
    const uint64_t high = kl_multiply(x[0], factor[0], &low);
    *low_halves = (kl_lanes){low};
    return (kl_lanes){high};
}

#else

// The full products of the lanes' low halves.
KL_INLINE kl_lanes kl_multiply_halves(kl_lanes a, kl_lanes b) {
#if KL_LANES == 8
    return (kl_lanes)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#else
    return (kl_lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#endif
}

// kl_mulhi in each lane, for a factor below 2^32.
KL_INLINE kl_lanes kl_mulhi_narrow(kl_lanes x, kl_lanes factor) {
    return (kl_multiply_halves(x >> 32, factor) + (kl_multiply_halves(x, factor) >> 32)) >> 32;
}

// Returns the high halves of the products.
KL_INLINE kl_lanes kl_multiply_lanes(kl_lanes x, kl_lanes factor, kl_lanes *low_halves) {
    const kl_lanes low = factor, high = factor >> 32;
    const kl_lanes least = kl_multiply_halves(x, low), first = kl_multiply_halves(x >> 32, low) + (least >> 32);
    const kl_lanes second = kl_multiply_halves(x, high) + (first & UINT32_MAX);
    *low_halves = second << 32 | (least & UINT32_MAX);
    return kl_multiply_halves(x >> 32, high) + (first >> 32) + (second >> 32);
}

#endif

KL_INLINE kl_lanes kl_fold_lanes(kl_lanes x, uint64_t multiplier) {
    kl_lanes low;
    const kl_lanes high = kl_multiply_lanes(x, kl_all_lanes(multiplier), &low);
    return high ^ low;
}

// ---- Signatures, as in hash.h ----

typedef struct kl_signature_lanes {
    kl_lanes high, low;
} kl_signature_lanes;

KL_INLINE kl_lanes kl_mix_lanes(kl_lanes x) { return KL_MIX(x); }

KL_INLINE kl_lanes kl_remix_lanes(kl_signature_lanes signature, uint64_t salt) {
    return kl_mix_lanes(signature.high ^ KL_SALTED_LOW(signature, salt));
}

KL_INLINE kl_lanes kl_check_lanes(kl_signature_lanes signature) { return KL_CHECK_WORD(kl_fold_lanes, signature); }

// ---- Choosing lanes, by a bit for each ----

KL_INLINE unsigned kl_lanes_at_most(kl_lanes x, uint64_t most) {
#if KL_LANES == 8
    return _mm512_cmple_epu64_mask((__m512i)x, (__m512i)kl_all_lanes(most));
#elif KL_LANES == 4
    const uint64_t sign = (uint64_t)1 << 63; // AVX2 compares only signed numbers
    return (unsigned)_mm256_movemask_pd((__m256d)((kl_i64x4)(x + sign) > (int64_t)(most + sign))) ^ 15;
#else
    return x[0] <= most;
#endif
}

// Moves the chosen lanes to the front. The others are arbitrary.
KL_INLINE kl_lanes kl_keep_lanes(kl_lanes x, unsigned chosen) {
#if KL_LANES == 8
    return (kl_lanes)_mm512_mask_compress_epi64((__m512i)x, (__mmask8)chosen, (__m512i)x);
#elif KL_LANES == 4
#define KL_LANE(lane) 2 * (lane), 2 * (lane) + 1
    static const kl_u32x8 to_front[16] = {
        {0},
        {KL_LANE(0)},
        {KL_LANE(1)},
        {KL_LANE(0), KL_LANE(1)},
        {KL_LANE(2)},
        {KL_LANE(0), KL_LANE(2)},
        {KL_LANE(1), KL_LANE(2)},
        {KL_LANE(0), KL_LANE(1), KL_LANE(2)},
        {KL_LANE(3)},
        {KL_LANE(0), KL_LANE(3)},
        {KL_LANE(1), KL_LANE(3)},
        {KL_LANE(0), KL_LANE(1), KL_LANE(3)},
        {KL_LANE(2), KL_LANE(3)},
        {KL_LANE(0), KL_LANE(2), KL_LANE(3)},
        {KL_LANE(1), KL_LANE(2), KL_LANE(3)},
        {KL_LANE(0), KL_LANE(1), KL_LANE(2), KL_LANE(3)},
    };
    return (kl_lanes)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)to_front[chosen]);
#else
    (void)chosen;
    return x;
#endif
}

KL_INLINE unsigned kl_count_lanes(unsigned chosen) { return KL_LANES == 1 ? chosen : kl_count_ones(chosen); }

KL_INLINE kl_lanes kl_lane_numbers(void) {
    static const uint64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return kl_load_lanes(numbers);
}

#endif
