// The calls of simd.h for NEON.
#ifndef KL_READ_SIMD_NEON_H
#define KL_READ_SIMD_NEON_H

#include "read/vectors.h"

KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return vqaddq_u8(a, b); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return vminq_u8(a, b); }

// Each byte's top bit, moved to the byte's place among eight. NEON gathers signs by adding these up.
KL_INLINE uint8x16_t kl_spread_signs(kl_u8x16 bytes) {
    return vcltzq_s8((int8x16_t)bytes) & (uint8x16_t)vdupq_n_u64(0x8040201008040201);
}

KL_INLINE uint32_t kl_byte_signs(kl_u8x32 bytes) {
    const kl_halves x = {bytes};
    uint8x16_t sums = vpaddq_u8(kl_spread_signs(x.half[0]), kl_spread_signs(x.half[1]));
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32((uint32x4_t)vpaddq_u8(sums, sums), 0);
}

KL_INLINE unsigned kl_word_signs(const kl_u16x16 *words) {
    const kl_halves x = {(kl_u8x32)*words};
    const uint8x16_t both = vtrn2q_u8(x.half[0], x.half[1]); // the high bytes of *words i and i + 8, side by side
    const uint16x8_t bits = {0x0101, 0x0202, 0x0404, 0x0808, 0x1010, 0x2020, 0x4040, 0x8080};
    return vaddvq_u16((uint16x8_t)vcltzq_s8((int8x16_t)both) & bits);
}

// The least of 16 bytes and their positions, in eight lanes: the byte times 256, plus the position.
KL_INLINE uint16x8_t kl_least_pairs(kl_u8x16 bytes, uint8_t first) {
    const uint8x16_t at = (uint8x16_t){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
    return vminq_u16((uint16x8_t)vzip1q_u8(at, bytes), (uint16x8_t)vzip2q_u8(at, bytes));
}

KL_INLINE unsigned kl_least_byte(kl_u8x32 low, kl_u8x32 high) {
    const kl_halves x = {low}, y = {high};
    return vminvq_u16(vminq_u16(vminq_u16(kl_least_pairs(x.half[0], 0), kl_least_pairs(x.half[1], 16)),
                                vminq_u16(kl_least_pairs(y.half[0], 32), kl_least_pairs(y.half[1], 48))));
}

KL_INLINE uint64_t kl_count_line_ones(const uint8_t *line, uint64_t bits) {
    uint8x16_t counts = {0};
    for (size_t quarter = 0; quarter < 4; quarter++) {
        const uint64x2_t starts = {128 * quarter, 128 * quarter + 64};
        const uint16x8_t kept = vminq_u16(vqsubq_u16((uint16x8_t)vdupq_n_u64(bits), (uint16x8_t)starts), //
                                          vdupq_n_u16(64));
        const uint8x16_t dropped = (uint8x16_t)vshlq_u64(vdupq_n_u64(UINT64_MAX), (int64x2_t)kept);
        counts += vcntq_u8(vld1q_u8(line + 16 * quarter) & ~dropped);
    }
    return vaddlvq_u8(counts);
}

#endif
