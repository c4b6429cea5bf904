// The calls of simd.h for AVX2 and AVX-512.
#ifndef KL_READ_SIMD_AVX2_H
#define KL_READ_SIMD_AVX2_H

#include "read/vectors.h"

KL_INLINE kl_u8x32 kl_add_saturated(kl_u8x32 a, kl_u8x32 b) {
    return (kl_u8x32)_mm256_adds_epu8((__m256i)a, (__m256i)b);
}

KL_INLINE kl_u8x32 kl_min_bytes(kl_u8x32 a, kl_u8x32 b) { return (kl_u8x32)_mm256_min_epu8((__m256i)a, (__m256i)b); }

KL_INLINE kl_u8x32 kl_saturate_where(kl_u8x32 bytes, kl_u8x32 signs) { return bytes | (kl_u8x32)((kl_i8x32)signs < 0); }

KL_INLINE uint32_t kl_byte_signs(kl_u8x32 bytes) { return (uint32_t)_mm256_movemask_epi8((__m256i)bytes); }

KL_INLINE unsigned kl_word_signs(const kl_u16x16 *words) {
#if defined(__AVX512BW__)
    return _mm256_movepi16_mask((__m256i)*words);
#else
    return (unsigned)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128((__m256i)*words), _mm256_extracti128_si256((__m256i)*words, 1)));
#endif
}

KL_INLINE kl_u16x16 kl_load_halves(const void *low, const void *high) {
    return (kl_u16x16)_mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

KL_INLINE unsigned kl_least_byte(kl_u8x32 low, kl_u8x32 high) {
    const __m256i first = _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, //
                                             0x1f1e1d1c1b1a1918);
    const __m256i least = _mm256_min_epu8((__m256i)low, (__m256i)high);
    const __m256i at = first | _mm256_andnot_si256(_mm256_cmpeq_epi8(least, (__m256i)low), _mm256_set1_epi8(32));
    const __m256i pairs = _mm256_min_epu16(_mm256_unpacklo_epi8(at, least), _mm256_unpackhi_epi8(at, least));
    const __m128i half = _mm_min_epu16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

KL_INLINE uint64_t kl_count_line_ones(const uint8_t *line, uint64_t bits) {
#if defined(__AVX512VPOPCNTDQ__)
    const __m512i kept =
        _mm512_subs_epu16(_mm512_set1_epi64((long long)bits), _mm512_setr_epi64(0, 64, 128, 192, 256, 320, 384, 448));
    const __m512i words = _mm512_andnot_si512(_mm512_sllv_epi64(_mm512_set1_epi8(-1), kept), _mm512_loadu_si512(line));
    return (uint64_t)_mm_sad_epu8(_mm512_cvtepi64_epi8(_mm512_popcnt_epi64(words)), _mm_setzero_si128())[0];
#else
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
#endif
}

#endif
