// 32-byte vectors for the kernels, which are compiled once per instruction set with KL_ISA naming it.
// Plain operators cover most needs. The rest are here, and give the same results on every path.
#ifndef KL_SIMD_H
#define KL_SIMD_H

#include "base/bits.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

// Vectors pass only between inlined functions, so their calling convention does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

typedef uint8_t kl_u8x16 __attribute__((vector_size(16)));
typedef uint8_t kl_u8x32 __attribute__((vector_size(32)));
typedef int8_t kl_i8x32 __attribute__((vector_size(32)));
typedef uint16_t kl_u16x16 __attribute__((vector_size(32)));
typedef int16_t kl_i16x16 __attribute__((vector_size(32)));
typedef uint32_t kl_u32x8 __attribute__((vector_size(32)));
typedef uint64_t kl_u64x4 __attribute__((vector_size(32)));
typedef int64_t kl_i64x4 __attribute__((vector_size(32)));

typedef union kl_halves {
    kl_u8x32 whole;
    kl_u8x16 half[2];
} kl_halves;

KL_INLINE kl_u64x4 kl_splat(uint64_t x) {
#if defined(__ARM_NEON) // GCC would fill a wide vector lane by lane, on the stack
    const kl_u8x16 half = (kl_u8x16)vdupq_n_u64(x);
    return (kl_u64x4)(kl_halves){.half = {half, half}}.whole;
#else
    return (kl_u64x4){x, x, x, x};
#endif
}

KL_INLINE kl_u64x4 kl_load_vector(const void *from) {
    kl_u64x4 vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

KL_INLINE void kl_put_vector(void *to, kl_u64x4 vector) { memcpy(to, &vector, sizeof vector); }

KL_INLINE kl_u16x16 kl_splat_word(const void *from) {
    uint16_t word;
    memcpy(&word, from, sizeof word);
#if defined(__ARM_NEON)
    const kl_u8x16 half = (kl_u8x16)vdupq_n_u16(word);
    return (kl_u16x16)(kl_halves){.half = {half, half}}.whole;
#else
    return (kl_u16x16){0} + word;
#endif
}

#if defined(__AVX2__)

KL_INLINE kl_u8x32 kl_add_saturated(kl_u8x32 a, kl_u8x32 b) {
    return (kl_u8x32)_mm256_adds_epu8((__m256i)a, (__m256i)b);
}

KL_INLINE kl_u8x32 kl_min_bytes(kl_u8x32 a, kl_u8x32 b) { return (kl_u8x32)_mm256_min_epu8((__m256i)a, (__m256i)b); }

// Sets to 255 each byte whose counterpart in `signs` has its top bit set.
KL_INLINE kl_u8x32 kl_saturate_where(kl_u8x32 bytes, kl_u8x32 signs) { return bytes | (kl_u8x32)((kl_i8x32)signs < 0); }

// The top bit of each byte, and of each 16-bit word.
KL_INLINE uint32_t kl_byte_signs(kl_u8x32 bytes) { return (uint32_t)_mm256_movemask_epi8((__m256i)bytes); }

KL_INLINE unsigned kl_word_signs(kl_u16x16 words) {
#if defined(__AVX512BW__)
    return _mm256_movepi16_mask((__m256i)words);
#else
    return (unsigned)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128((__m256i)words), _mm256_extracti128_si256((__m256i)words, 1)));
#endif
}

KL_INLINE kl_u16x16 kl_load_halves(const void *low, const void *high) {
    return (kl_u16x16)_mm256_loadu2_m128i(high, low);
}

// The least of 64 bytes times 256, plus the first position that holds it.
KL_INLINE unsigned kl_least_byte(kl_u8x32 low, kl_u8x32 high) {
    const __m256i first = _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, //
                                             0x1f1e1d1c1b1a1918);
    const __m256i least = _mm256_min_epu8((__m256i)low, (__m256i)high);
    const __m256i at = first | _mm256_andnot_si256(_mm256_cmpeq_epi8(least, (__m256i)low), _mm256_set1_epi8(32));
    const __m256i pairs = _mm256_min_epu16(_mm256_unpacklo_epi8(at, least), _mm256_unpackhi_epi8(at, least));
    const __m128i half = _mm_min_epu16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

#else

#if defined(__SSE2__)
KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return (kl_u8x16)_mm_adds_epu8((__m128i)a, (__m128i)b); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return (kl_u8x16)_mm_min_epu8((__m128i)a, (__m128i)b); }
#elif defined(__ARM_NEON)
KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return vqaddq_u8(a, b); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return vminq_u8(a, b); }
#else
KL_INLINE kl_u8x16 kl_add_half(kl_u8x16 a, kl_u8x16 b) { return (a + b) | (kl_u8x16)(a + b < a); }
KL_INLINE kl_u8x16 kl_min_half(kl_u8x16 a, kl_u8x16 b) { return b ^ ((a ^ b) & (kl_u8x16)(a < b)); }
#endif

KL_INLINE kl_u8x32 kl_add_saturated(kl_u8x32 a, kl_u8x32 b) {
    const kl_halves x = {a}, y = {b};
    return (kl_halves){.half = {kl_add_half(x.half[0], y.half[0]), kl_add_half(x.half[1], y.half[1])}}.whole;
}

KL_INLINE kl_u8x32 kl_min_bytes(kl_u8x32 a, kl_u8x32 b) {
    const kl_halves x = {a}, y = {b};
    return (kl_halves){.half = {kl_min_half(x.half[0], y.half[0]), kl_min_half(x.half[1], y.half[1])}}.whole;
}

KL_INLINE kl_u8x32 kl_saturate_where(kl_u8x32 bytes, kl_u8x32 signs) {
    const kl_halves x = {signs};
    return bytes | (kl_halves){.half = {(kl_u8x16)(x.half[0] > 127), (kl_u8x16)(x.half[1] > 127)}}.whole;
}

KL_INLINE kl_u16x16 kl_load_halves(const void *low, const void *high) {
    kl_halves x;
    memcpy(&x.half[0], low, sizeof x.half[0]);
    memcpy(&x.half[1], high, sizeof x.half[1]);
    return (kl_u16x16)x.whole;
}

#if defined(__ARM_NEON)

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

KL_INLINE unsigned kl_word_signs(kl_u16x16 words) {
    const kl_halves x = {(kl_u8x32)words};
    const uint8x16_t both = vtrn2q_u8(x.half[0], x.half[1]); // the high bytes of words i and i + 8, side by side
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

#else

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

KL_INLINE unsigned kl_word_signs(kl_u16x16 words) {
    return kl_half_signs(__builtin_convertvector(words >> 8, kl_u8x16));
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

#endif
#endif

// The ones among the first `bits` of 64 bytes.
KL_INLINE uint64_t kl_count_line_ones(const uint8_t *line, uint64_t bits) {
#if defined(__AVX512VPOPCNTDQ__)
    const __m512i kept =
        _mm512_subs_epu16(_mm512_set1_epi64((long long)bits), _mm512_setr_epi64(0, 64, 128, 192, 256, 320, 384, 448));
    const __m512i words = _mm512_andnot_si512(_mm512_sllv_epi64(_mm512_set1_epi8(-1), kept), _mm512_loadu_si512(line));
    return (uint64_t)_mm_sad_epu8(_mm512_cvtepi64_epi8(_mm512_popcnt_epi64(words)), _mm_setzero_si128())[0];
#elif defined(__AVX2__)
    const __m256i by_nibble =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i all = _mm256_set1_epi8(-1), wanted = (__m256i)kl_splat(bits);
    kl_u8x32 counts = {0};
    for (size_t half = 0; half < 2; half++) {
        const __m256i kept = _mm256_subs_epu16(wanted, (__m256i)((kl_u64x4){0, 64, 128, 192} + 256 * half));
        const kl_u64x4 words = kl_load_vector(line + 32 * half) & ~(kl_u64x4)_mm256_sllv_epi64(all, kept);
        counts += (kl_u8x32)_mm256_shuffle_epi8(by_nibble, (__m256i)(words & 0x0f0f0f0f0f0f0f0f)) +
                  (kl_u8x32)_mm256_shuffle_epi8(by_nibble, (__m256i)(words >> 4 & 0x0f0f0f0f0f0f0f0f));
    }
    const __m256i sums = _mm256_sad_epu8((__m256i)counts, _mm256_setzero_si256());
    const __m128i pair = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
    return (uint64_t)(pair + _mm_unpackhi_epi64(pair, pair))[0];
#elif defined(__ARM_NEON)
    uint8x16_t counts = {0};
    for (size_t quarter = 0; quarter < 4; quarter++) {
        const uint64x2_t starts = {128 * quarter, 128 * quarter + 64};
        const uint16x8_t kept = vminq_u16(vqsubq_u16((uint16x8_t)vdupq_n_u64(bits), (uint16x8_t)starts), //
                                          vdupq_n_u16(64));
        const uint8x16_t dropped = (uint8x16_t)vshlq_u64(vdupq_n_u64(UINT64_MAX), (int64x2_t)kept);
        counts += vcntq_u8(vld1q_u8(line + 16 * quarter) & ~dropped);
    }
    return vaddlvq_u8(counts);
#else
    uint64_t ones = 0;
    for (uint64_t at = 0; at < bits; at += 64)
        ones += kl_count_ones(kl_load(line + at / 8) & kl_low_mask((unsigned)(bits - at)));
    return ones;
#endif
}

// Copies whole cache lines to an aligned place without reading it first. kl_finish_streaming publishes them.
KL_INLINE void kl_stream(void *to, const void *from, size_t bytes) {
#if defined(__SANITIZE_THREAD__) // which does not see streaming stores
    memcpy(to, from, bytes);
#elif defined(__AVX2__)
    for (size_t i = 0; i < bytes / 32; i++) _mm256_stream_si256((__m256i *)to + i, ((const __m256i *)from)[i]);
#elif defined(__SSE2__)
    for (size_t i = 0; i < bytes / 16; i++) _mm_stream_si128((__m128i *)to + i, ((const __m128i *)from)[i]);
#else
    memcpy(to, from, bytes);
#endif
}

KL_INLINE void kl_finish_streaming(void) {
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

#endif
