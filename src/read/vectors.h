// Vector types, and the ways to fill them. Plain operators cover most other needs; simd.h has the rest.
#ifndef KL_READ_VECTORS_H
#define KL_READ_VECTORS_H

#include "read/bits.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

// Vectors pass only between inlined functions, so their calling convention does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

typedef uint8_t kl_u8x16 __attribute__((vector_size(16)));
typedef uint8_t kl_u8x32 __attribute__((vector_size(32)));
typedef int8_t kl_i8x32 __attribute__((vector_size(32)));
typedef uint16_t kl_u16x8 __attribute__((vector_size(16)));
typedef uint16_t kl_u16x16 __attribute__((vector_size(32)));
typedef int16_t kl_i16x16 __attribute__((vector_size(32)));
typedef uint32_t kl_u32x8 __attribute__((vector_size(32)));
typedef uint64_t kl_u64x4 __attribute__((vector_size(32)));
typedef int64_t kl_i64x4 __attribute__((vector_size(32)));

typedef union kl_halves {
    kl_u8x32 whole;
    kl_u8x16 half[2];
} kl_halves;

KL_INLINE kl_u8x32 kl_join_halves(kl_u8x16 low, kl_u8x16 high) {
    kl_halves joined;
    joined.half[0] = low;
    joined.half[1] = high;
    return joined.whole;
}

KL_INLINE kl_u64x4 kl_splat(uint64_t x) {
#if defined(__ARM_NEON) // GCC would fill a wide vector lane by lane, on the stack
    const kl_u8x16 half = (kl_u8x16)vdupq_n_u64(x);
    return (kl_u64x4)kl_join_halves(half, half);
#else
    return (kl_u64x4){x, x, x, x};
#endif
}

KL_INLINE kl_u64x4 kl_load_vector(const void *from) {
    kl_u64x4 vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

KL_INLINE kl_u16x16 kl_splat_word(const void *from) {
    uint16_t word;
    memcpy(&word, from, sizeof word);
#if defined(__ARM_NEON)
    const kl_u8x16 half = (kl_u8x16)vdupq_n_u16(word);
    return (kl_u16x16)kl_join_halves(half, half);
#else
    return (kl_u16x16){0} + word;
#endif
}

#endif
