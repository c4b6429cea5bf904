// Method `ribbon`, after Dillinger, Hübschle-Schneider, Sanders and Walzer, "Fast Succinct Retrieval and Approximate
// Membership using Ribbon" (2022).
//
// Each key is one linear equation over GF(2) on 64 consecutive columns, and the table is a solution for every bit of
// the cell. Columns come in groups of 16, stored as one 16-bit word per bit, and equations start on a group. Keys fall
// into segments of about 1,100, and each segment gets as many groups as its keys turn out to need. That steering, in
// place of the paper's bumping, keeps the spare columns under 3% with no second look-up.
#ifndef KL_READ_RIBBON_LAYOUT_H
#define KL_READ_RIBBON_LAYOUT_H

#include "read/lanes.h"
#include "read/parts.h"

enum {
    KL_RIBBON_GROUP = 16,
    KL_RIBBON_SPAN = 4,     // groups per equation
    KL_RIBBON_BIN_BITS = 9, // a segment's keys are spread over its groups in this many steps
    KL_RIBBON_SEGMENT_KEYS = 1120,
    KL_RIBBON_ENTRY_BYTES = 6, // a segment's number of groups in a byte, then its first group
};

// Never 0, which no solution could satisfy.
#define KL_RIBBON_COEFFICIENTS(fold, signature) (fold((signature).high ^ (signature).low, KL_MIX_2) | 1)
KL_INLINE uint64_t kl_ribbon_coefficients(kl_signature signature) { return KL_RIBBON_COEFFICIENTS(kl_fold, signature); }
KL_INLINE uint64_t kl_ribbon_bin(uint64_t hash, uint64_t segments) {
    return hash * segments >> (64 - KL_RIBBON_BIN_BITS);
}
KL_INLINE uint64_t kl_ribbon_group_bytes(unsigned bits) { return (uint64_t)bits * KL_RIBBON_GROUP / 8; }

typedef struct kl_ribbon {
    const uint8_t *directory, *groups;
    uint64_t segments, last_start;
} kl_ribbon;

// The key's first group. It is within the table whatever the directory holds.
KL_INLINE const uint8_t *kl_ribbon_start(const kl_ribbon *ribbon, unsigned entry_bytes, uint64_t group_bytes,
                                         uint64_t hash) {
    uint64_t within;
    const uint8_t *entry = ribbon->directory + kl_multiply(hash, ribbon->segments, &within) * entry_bytes;
    const uint64_t first = kl_load(entry + 1) & kl_low_mask(8 * (entry_bytes - 1));
    const uint64_t start = first + ((within >> (64 - KL_RIBBON_BIN_BITS)) * entry[0] >> KL_RIBBON_BIN_BITS);
    return ribbon->groups + kl_min(start, ribbon->last_start) * group_bytes;
}

KL_INLINE kl_lanes kl_ribbon_coefficient_lanes(kl_signature_lanes signature) {
    return KL_RIBBON_COEFFICIENTS(kl_fold_lanes, signature);
}

// kl_ribbon_start in two steps, between which the entries are read. The first gives an entry's offset in the directory.
KL_INLINE kl_lanes kl_ribbon_entry_lanes(kl_lanes hashes, kl_lanes segments, unsigned entry_bytes, kl_lanes *bins) {
    const kl_lanes segment = kl_multiply_lanes(hashes, segments, bins);
    *bins >>= 64 - KL_RIBBON_BIN_BITS;
    return segment * entry_bytes;
}

// The second gives a group's number.
KL_INLINE kl_lanes kl_ribbon_start_lanes(kl_lanes entries, unsigned entry_bytes, kl_lanes bins, kl_lanes last_start) {
    const kl_lanes first = entries >> 8 & kl_low_mask(8 * (entry_bytes - 1));
    return kl_min_lanes(first + (kl_multiply_halves(bins, entries & 0xff) >> (int)KL_RIBBON_BIN_BITS), last_start);
}

// ---- Multiplying an equation by four groups of the solution ----
//
// Bit i of each result is the product with the solution for bit i of the cell. Bits past the cell's width are
// arbitrary.

#define KL_EIGHT(lane) lane, lane, lane, lane, lane, lane, lane, lane

// A mask for the top bit of each nibble, and the factor that adds those bits up.
KL_INLINE const kl_u16x16 *kl_nibble_constants(void) {
    static const kl_u16x16 constants[] = {{KL_EIGHT(0x8888), KL_EIGHT(0x8888)}, {KL_EIGHT(0x1111), KL_EIGHT(0x1111)}};
    const kl_u16x16 *hidden = constants;
    __asm__("" : "+r"(hidden)); // or the compiler spends six instructions on building the two
    return hidden;
}

KL_INLINE unsigned kl_eight_signs(kl_u16x8 words) {
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16((__m128i)words, (__m128i)words));
#else
    const kl_u16x16 both = (kl_u16x16)kl_join_halves((kl_u8x16)words, (kl_u8x16)words);
    return kl_word_signs(&both);
#endif
}

// Each lane's parity, in its top bit. Wide vectors go by address, or GCC prints a note in programs without AVX.
KL_INLINE kl_u16x16 kl_parities(const kl_u16x16 *words) {
    kl_u16x16 x = *words;
#if defined(__AVX512BITALG__)
    return (kl_u16x16)_mm256_popcnt_epi16((__m256i)x) << 15;
#else
    x ^= x + x;
    x ^= x << 2;
    return (x & kl_nibble_constants()[0]) * kl_nibble_constants()[1];
#endif
}

KL_INLINE unsigned kl_parity_bits(const kl_u16x16 *words) {
    const kl_u16x16 parities = kl_parities(words);
    return kl_word_signs(&parities);
}

KL_INLINE uint64_t kl_ribbon_product_1(const uint8_t *start, uint64_t coefficients) {
    return (uint64_t)__builtin_parityll(kl_load(start) & coefficients);
}

KL_INLINE kl_u16x16 kl_load_two_groups(const uint8_t *first, uint64_t group_bytes) {
    if (__builtin_constant_p(group_bytes) && group_bytes == 16) return (kl_u16x16)kl_load_vector(first);
    return kl_load_halves(first, first + group_bytes);
}

// For cells of up to 8 bits.
KL_INLINE uint64_t kl_ribbon_product_8(const uint8_t *start, uint64_t group_bytes, uint64_t coefficients) {
    const kl_u16x16 words = (kl_u16x16)kl_splat(coefficients);
    const kl_u16x16 sums =
        (kl_load_two_groups(start, group_bytes) & __builtin_shufflevector(words, words, KL_EIGHT(0), KL_EIGHT(9))) ^
        (kl_load_two_groups(start + 2 * group_bytes, group_bytes) &
         __builtin_shufflevector(words, words, KL_EIGHT(2), KL_EIGHT(11)));
    const kl_halves halves = {(kl_u8x32)sums};
    kl_u16x8 x = (kl_u16x8)(halves.half[0] ^ halves.half[1]);
    x ^= x + x;
    x ^= x << 2;
    return kl_eight_signs((x & *(const kl_u16x8 *)kl_nibble_constants()) *
                          *(const kl_u16x8 *)(kl_nibble_constants() + 1));
}

KL_INLINE uint64_t kl_ribbon_product_16(const uint8_t *start, uint64_t group_bytes, uint64_t coefficients) {
    const kl_u16x16 words = (kl_u16x16)kl_splat(coefficients);
    const kl_u16x16 sums =
        ((kl_u16x16)kl_load_vector(start) & __builtin_shufflevector(words, words, KL_EIGHT(0), KL_EIGHT(8))) ^
        ((kl_u16x16)kl_load_vector(start + group_bytes) &
         __builtin_shufflevector(words, words, KL_EIGHT(1), KL_EIGHT(9))) ^
        ((kl_u16x16)kl_load_vector(start + 2 * group_bytes) &
         __builtin_shufflevector(words, words, KL_EIGHT(2), KL_EIGHT(10))) ^
        ((kl_u16x16)kl_load_vector(start + 3 * group_bytes) &
         __builtin_shufflevector(words, words, KL_EIGHT(3), KL_EIGHT(11)));
    return kl_parity_bits(&sums);
}

// `bits` of them, up to 64, from bit `first` of the cell.
KL_INLINE uint64_t kl_ribbon_product(const uint8_t *start, uint64_t group_bytes, uint64_t coefficients, size_t first,
                                     size_t bits) {
    uint64_t product = 0;
    for (size_t done = 0; done < bits; done += 16)
        product |= kl_ribbon_product_16(start + 2 * (first + done), group_bytes, coefficients) << done;
    return product;
}

// All of a cell of up to `widest` bits, which is at most 64. Past 16, the cell has over `widest` - 16.
KL_INLINE uint64_t kl_ribbon_product_up_to(unsigned widest, const uint8_t *start, uint64_t group_bytes,
                                           uint64_t coefficients) {
    return widest == 1   ? kl_ribbon_product_1(start, coefficients)
           : widest <= 8 ? kl_ribbon_product_8(start, group_bytes, coefficients)
                         : kl_ribbon_product(start, group_bytes, coefficients, 0, widest);
}

// The `bytes` of an equation's groups, and those after them that the last vector covers.
KL_INLINE void kl_prefetch_equation(const uint8_t *start, uint64_t bytes, unsigned widest) {
    bytes += -(bytes / KL_RIBBON_SPAN) % (widest > 8 ? sizeof(kl_u16x16) : sizeof(kl_u16x8));
    __builtin_prefetch(start);
    if (widest > 8) __builtin_prefetch(start + KL_CACHE_LINE);
    for (uint64_t at = 2 * KL_CACHE_LINE; widest > 16 && at < bytes; at += KL_CACHE_LINE)
        __builtin_prefetch(start + at);
    if (widest > 1) __builtin_prefetch(start + bytes - 1);
}

#endif
