// The calls of simd.h in plain C, with SSE2 where the compiler would not find it.
#ifndef KL_READ_SIMD_PORTABLE_H
#define KL_READ_SIMD_PORTABLE_H

#include "read/vectors.h"

#if defined(__SSE2__)
KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return (kl_u8x16)_mm_adds_epu8((__m128i)a, (__m128i)b); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return (kl_u8x16)_mm_min_epu8((__m128i)a, (__m128i)b); }
#else
KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return (a + b) | (kl_u8x16)(a + b < a); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return b ^ ((a ^ b) & (kl_u8x16)(a < b)); }
#endif

KL_INLINE uint32_t kl_half_signs(kl_u8x16 bytes) {
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
#else
    const uint64_t signs = 0x8080808080808080, gather = 0x0002040810204081;
    return (uint32_t)((kl_load(&bytes) & signs) * gather >> 56 |
                      (kl_load((uint8_t *)&bytes + 8) & signs) * gather >> 56 << 8);
#endif
}

KL_INLINE uint32_t kl_byte_signs(kl_u8x32 bytes) {
    const kl_halves x = {bytes};
    return kl_half_signs(x.half[0]) | kl_half_signs(x.half[1]) << 16;
}

KL_INLINE unsigned kl_word_signs(const kl_u16x16 *words) {
    return kl_half_signs(__builtin_convertvector(*words >> 8, kl_u8x16));
}

KL_INLINE unsigned kl_least_byte(kl_u8x32 low, kl_u8x32 high) {
    uint8_t bytes[64];
    memcpy(bytes, &low, 32);
    memcpy(bytes + 32, &high, 32);
    int16_t least = INT16_MAX; // signed, as SSE2 has no unsigned 16-bit minimum
    for (int16_t at = 0; at < 64; at++) {
        const int16_t pair = (int16_t)(bytes[at] * 64 + at);
        if (pair < least) least = pair;
    }
    return (unsigned)least / 64 * 256 + (unsigned)least % 64;
}

KL_INLINE uint64_t kl_count_line_ones(const uint8_t *line, uint64_t bits) {
    uint64_t ones = 0;
    for (uint64_t at = 0; at < bits; at += 64)
        ones += kl_count_ones(kl_load(line + at / 8) & kl_low_mask((unsigned)(bits - at)));
    return ones;
}

#endif
