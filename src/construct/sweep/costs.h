// The costs of a bucket's 64 rotations in one layout, a byte each, for the solver's kernel. A cost of 255 rules one
// out.
#ifndef KL_CONSTRUCT_SWEEP_COSTS_H
#define KL_CONSTRUCT_SWEEP_COSTS_H

#include "read/simd.h"

// Lanes take the rotations in the order in which a shift of a 64-bit mask puts their bits into the sign bits.
KL_INLINE unsigned kl_rotation_of(unsigned lane) { return (lane % 8 * 8) | (lane / 8); }

#if defined(__AVX512BW__)

typedef __m512i kl_costs;

KL_INLINE kl_costs kl_equal_costs(uint8_t cost) { return _mm512_set1_epi8((char)cost); }
KL_INLINE kl_costs kl_add_costs(kl_costs a, kl_costs b) { return _mm512_adds_epu8(a, b); }

// The lesser of `least` and those `costs` whose rotations are not `taken`.
KL_INLINE kl_costs kl_lower_costs(kl_costs least, kl_costs costs, uint64_t taken) {
    const kl_costs bits = _mm512_sllv_epi64(kl_equal_costs(1), _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm512_mask_min_epu8(least, _mm512_testn_epi8_mask(_mm512_set1_epi64((long long)taken), bits), least, costs);
}

// The least cost times 256, plus the first lane that has it.
KL_INLINE unsigned kl_least_cost(kl_costs costs) {
    return kl_least_byte((kl_u8x32)_mm512_castsi512_si256(costs), (kl_u8x32)_mm512_extracti64x4_epi64(costs, 1));
}

#else

typedef struct kl_costs {
    kl_u8x32 low, high;
} kl_costs;

KL_INLINE kl_costs kl_equal_costs(uint8_t cost) { return (kl_costs){(kl_u8x32){0} + cost, (kl_u8x32){0} + cost}; }

KL_INLINE kl_costs kl_add_costs(kl_costs a, kl_costs b) {
    return (kl_costs){kl_add_saturated(a.low, b.low), kl_add_saturated(a.high, b.high)};
}

KL_INLINE kl_costs kl_lower_costs(kl_costs least, kl_costs costs, uint64_t taken) {
    return (kl_costs){
        kl_min_bytes(least.low, kl_saturate_where(costs.low, (kl_u8x32)(kl_splat(taken) << (kl_u64x4){7, 6, 5, 4}))),
        kl_min_bytes(least.high, kl_saturate_where(costs.high, (kl_u8x32)(kl_splat(taken) << (kl_u64x4){3, 2, 1, 0})))};
}

KL_INLINE unsigned kl_least_cost(kl_costs costs) { return kl_least_byte(costs.low, costs.high); }

#endif

#endif
