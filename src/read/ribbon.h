// Method `ribbon`, after Dillinger, Hübschle-Schneider, Sanders and Walzer, "Fast Succinct Retrieval and Approximate
// Membership using Ribbon" (2022).
//
// Each key is one linear equation over GF(2) on 64 consecutive columns, and the table is a solution for every bit of
// the cell. Columns come in groups of 16, stored as one 16-bit word per bit, and equations start on a group. Keys fall
// into segments of about 1,100, and each segment gets as many groups as its keys turn out to need. That steering, in
// place of the paper's bumping, keeps the spare columns under 3% with no second look-up.
#ifndef KL_READ_RIBBON_H
#define KL_READ_RIBBON_H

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
    const kl_u128 place = (kl_u128)hash * ribbon->segments;
    const uint8_t *entry = ribbon->directory + (uint64_t)(place >> 64) * entry_bytes;
    const uint64_t first = kl_load(entry + 1) & kl_low_mask(8 * (entry_bytes - 1));
    const uint64_t start = first + (((uint64_t)place >> (64 - KL_RIBBON_BIN_BITS)) * entry[0] >> KL_RIBBON_BIN_BITS);
    return ribbon->groups + kl_min(start, ribbon->last_start) * group_bytes;
}

typedef struct kl_ribbon_reader {
    kl_reader base;
    kl_ribbon ribbon;
} kl_ribbon_reader;

kl_open_fn kl_open_ribbon;
extern const kl_part_method kl_ribbon_method; // its parameter is the number of segments per part

// For cells of 1 bit, up to 7, exactly 8, up to 16, up to 32, and more.
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_1_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_7_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_8_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_16_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_32_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_ribbon_wide_lookups);

typedef size_t kl_solve_ribbon_fn(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
KL_DECLARE_KERNEL(kl_solve_ribbon_fn, kl_solve_ribbon);

#endif
