// What the kernels need of vectors beyond plain operators. Each call gives the same results on every instruction set.
#ifndef KL_READ_SIMD_H
#define KL_READ_SIMD_H

#include "read/vectors.h"

KL_INLINE kl_u8x32 kl_add_saturated(kl_u8x32 a, kl_u8x32 b);
KL_INLINE kl_u8x32 kl_min_bytes(kl_u8x32 a, kl_u8x32 b);
KL_INLINE kl_u16x16 kl_load_halves(const void *low, const void *high);

// Sets to 255 each byte whose counterpart in `signs` has its top bit set.
KL_INLINE kl_u8x32 kl_saturate_where(kl_u8x32 bytes, kl_u8x32 signs);

// The top bit of each 16-bit word.
KL_INLINE unsigned kl_word_signs(const kl_u16x16 *words);

// The top bit of each byte.
KL_INLINE uint32_t kl_byte_signs(kl_u8x32 bytes);

// The least of 64 bytes times 256, plus the first position that holds it.
KL_INLINE unsigned kl_least_byte(kl_u8x32 low, kl_u8x32 high);

// The ones among the first `bits` of 64 bytes.
KL_INLINE uint64_t kl_count_line_ones(const uint8_t *line, uint64_t bits);

#if defined(__AVX2__)
#include "read/simd_avx2.h"
#elif defined(__ARM_NEON)
#include "read/simd_neon.h"
#else
#include "read/simd_portable.h"
#endif

// Where registers have 16 bytes, these take a half at a time.
#if !defined(__AVX2__)

KL_INLINE kl_u8x32 kl_add_saturated(kl_u8x32 a, kl_u8x32 b) {
    const kl_halves x = {a}, y = {b};
    return kl_join_halves(kl_add_half(x.half[0], y.half[0]), kl_add_half(x.half[1], y.half[1]));
}

KL_INLINE kl_u8x32 kl_min_bytes(kl_u8x32 a, kl_u8x32 b) {
    const kl_halves x = {a}, y = {b};
    return kl_join_halves(kl_min_half(x.half[0], y.half[0]), kl_min_half(x.half[1], y.half[1]));
}

KL_INLINE kl_u8x32 kl_saturate_where(kl_u8x32 bytes, kl_u8x32 signs) {
    const kl_halves x = {signs};
    return bytes | kl_join_halves((kl_u8x16)(x.half[0] > 127), (kl_u8x16)(x.half[1] > 127));
}

KL_INLINE kl_u16x16 kl_load_halves(const void *low, const void *high) {
    kl_halves x;
    memcpy(&x.half[0], low, sizeof x.half[0]);
    memcpy(&x.half[1], high, sizeof x.half[1]);
    return (kl_u16x16)x.whole;
}

#endif

#endif
