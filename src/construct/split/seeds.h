// The solver's work on one node of a `split`: trying many seeds at once, and dividing its keys between its children.
#ifndef KL_CONSTRUCT_SPLIT_SEEDS_H
#define KL_CONSTRUCT_SPLIT_SEEDS_H

#include "read/simd.h"
#include "read/split_layout.h"

// ---- Vectors: seeds go in lanes of 16 bits, and keys in lanes of 32 ----

#if defined(__AVX2__)
enum { KL_VECTOR_BYTES = 32 };
#else
enum { KL_VECTOR_BYTES = 16 };
#endif

// An array of keys is read and written up to KL_SPARE_KEYS past its end.
enum { KL_SEED_LANES = KL_VECTOR_BYTES / 2, KL_KEY_LANES = KL_VECTOR_BYTES / 4, KL_SPARE_KEYS = 8 };
typedef uint16_t kl_trials __attribute__((vector_size(KL_VECTOR_BYTES)));
typedef int16_t kl_signed_trials __attribute__((vector_size(KL_VECTOR_BYTES)));
typedef uint32_t kl_keys __attribute__((vector_size(KL_VECTOR_BYTES)));

KL_INLINE kl_keys kl_load_keys(const uint32_t *from) {
    kl_keys keys;
    memcpy(&keys, from, sizeof keys);
    return keys;
}

KL_INLINE void kl_put_keys(uint32_t *to, kl_keys keys) { memcpy(to, &keys, sizeof keys); }

KL_INLINE kl_trials kl_scale_trials(kl_trials tosses, uint16_t range) {
#if defined(__AVX2__)
    return (kl_trials)_mm256_mulhi_epu16((__m256i)tosses, _mm256_set1_epi16((short)range));
#elif defined(__SSE2__)
    return (kl_trials)_mm_mulhi_epu16((__m128i)tosses, _mm_set1_epi16((short)range));
#else
    return __builtin_convertvector(__builtin_convertvector(tosses, kl_u32x8) * range >> 16, kl_trials);
#endif
}

// A bit for each lane, whose bits must be all set or all clear.
KL_INLINE uint64_t kl_trial_bits(kl_trials lanes) {
    kl_u16x16 words = {0};
    memcpy(&words, &lanes, sizeof lanes);
    return kl_word_signs(&words);
}

// For each choice among eight lanes, the chosen ones in order.
typedef struct kl_lane_orders {
    uint8_t of[256][8];
} kl_lane_orders;

static inline void kl_make_lane_orders(kl_lane_orders *orders) {
    for (unsigned chosen = 0; chosen < 256; chosen++) {
        const uint64_t later = chosen ? kl_load(orders->of[chosen & (chosen - 1)]) : 0;
        kl_put(orders->of[chosen], chosen ? later << 8 | kl_lowest_one(chosen) : 0);
    }
}

// Writes the keys whose lane of `signs` is negative, in order, and then arbitrary ones. Returns the end of the former.
KL_INLINE uint32_t *kl_put_chosen(const kl_lane_orders *orders, uint32_t *to, kl_keys keys, kl_keys signs) {
#if defined(__AVX2__)
    const unsigned chosen = (unsigned)_mm256_movemask_ps((__m256)signs);
    const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)kl_load(orders->of[chosen])));
    kl_put_keys(to, (kl_keys)_mm256_permutevar8x32_epi32((__m256i)keys, order));
    return to + kl_count_ones(chosen);
#else
    (void)orders;
    for (unsigned lane = 0; lane < KL_KEY_LANES; lane++) {
        *to = keys[lane];
        to += signs[lane] >> 31;
    }
    return to;
#endif
}

// ---- Trying seeds. These compute kl_split_toss, and give a bit for each seed of a group that works. ----

KL_INLINE kl_trials kl_factors_from(unsigned first) {
    static const uint16_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    kl_trials lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return KL_SPLIT_FACTOR(lanes + (uint16_t)first);
}

KL_INLINE uint64_t kl_try_leaf(const uint32_t *hashes, unsigned keys, uint32_t salt) {
    kl_trials draws[KL_SPLIT_LEAF];
#pragma GCC unroll 6
    for (unsigned i = 0; i < KL_SPLIT_LEAF; i++) draws[i] = (kl_trials){0} + (uint16_t)(hashes[i] * salt >> 16);
    uint64_t collides = 0;
#pragma GCC unroll 4
    for (unsigned first = 0; first < KL_SPLIT_GROUP; first += KL_SEED_LANES) {
        kl_trials places[KL_SPLIT_LEAF], same = {0};
#pragma GCC unroll 6
        for (unsigned i = 0; i < KL_SPLIT_LEAF; i++) {
            if (i == keys) break;
            places[i] = kl_scale_trials(draws[i] * kl_factors_from(first), (uint16_t)keys);
#pragma GCC unroll 6
            for (unsigned j = 0; j < i; j++) same |= (kl_trials)(places[i] == places[j]);
        }
        collides |= kl_trial_bits(same) << first;
    }
    return ~collides;
}

// The least toss that sends a key to the right.
KL_INLINE uint16_t kl_split_cut(unsigned keys) { return (uint16_t)kl_divide_up(kl_split_left(keys) << 16, keys); }

// Tries at least the `count` seeds from `first` on. `draws` is room for the keys.
KL_INLINE uint64_t kl_try_split(const uint32_t *hashes, unsigned keys, uint16_t cut, uint32_t salt, unsigned first,
                                unsigned count, uint32_t *draws) {
    // A draw is in both halves of its word, so that one load spreads it over all the lanes. Vectors compare signed
    // numbers, so its top bit is flipped, which flips that of the toss.
    for (unsigned i = 0; i < keys; i += KL_KEY_LANES) {
        const kl_keys drawn = (kl_load_keys(hashes + i) * salt ^ 0x80000000u) >> 16;
        kl_put_keys(draws + i, drawn | drawn << 16);
    }
    // The keys are counted six at a time. The extra ones toss 0, and so go left.
    const unsigned rounded = (keys + KL_SPLIT_LEAF - 1) / KL_SPLIT_LEAF * KL_SPLIT_LEAF;
    for (unsigned i = 0; i < KL_SPARE_KEYS; i += KL_KEY_LANES)
        kl_put_keys(draws + keys + i, (kl_keys){0} + 0x80008000u);
    const int16_t limit = (int16_t)(cut ^ 0x8000), wanted = (int16_t)(kl_split_left(keys) + rounded - keys);
    uint64_t works = 0;
    unsigned from = first / KL_SEED_LANES * KL_SEED_LANES;
    do {
        kl_signed_trials lefts = {0};
        for (const uint32_t *six = draws; six < draws + rounded; six += KL_SPLIT_LEAF)
#pragma GCC unroll 6
            for (unsigned i = 0; i < KL_SPLIT_LEAF; i++)
                lefts -= (kl_signed_trials)((kl_trials)((kl_keys){0} + six[i]) * kl_factors_from(from)) < limit;
        works |= kl_trial_bits((kl_trials)(lefts == wanted)) << from;
        from += KL_SEED_LANES;
    } while (from < first + count);
    return works;
}

KL_INLINE void kl_divide_keys(const kl_lane_orders *orders, const uint32_t *hashes, unsigned keys, uint16_t cut,
                              uint32_t seed, uint32_t *left, uint32_t *right) {
    const uint32_t salt = kl_split_group_salt(seed);
    const uint16_t factor = (uint16_t)KL_SPLIT_FACTOR(seed % KL_SPLIT_GROUP);
    for (unsigned i = 0; i < keys; i += KL_KEY_LANES) {
        const kl_keys some = kl_load_keys(hashes + i);
        const kl_keys past_cut = (kl_keys)((kl_trials)(some * salt >> 16) * factor) - cut;
        left = kl_put_chosen(orders, left, some, past_cut);
        right = kl_put_chosen(orders, right, some, ~past_cut);
    }
}

#endif
