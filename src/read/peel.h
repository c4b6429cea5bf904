// Method `peel`: the XOR table of Chazelle, Kilian, Rubinfeld and Tal, "The Bloomier Filter" (2004).
//
// A key hashes to three cells and a mask, and their XOR is its check and value. To fill the table, find_match orders
// the keys so that each has a cell that no later key touches, and create sets those cells in reverse. The three cells
// lie in neighbouring segments, as in the binary fuse filters of Graf and Lemire (2022): 1.13 cells per key instead
// of 1.23.
//
// In the mutable form the XOR table holds which of the three cells is the key's own, and a second table holds the value
// at that cell.
#ifndef KL_READ_PEEL_H
#define KL_READ_PEEL_H

#include "read/parts.h"

enum { KL_PEEL_CELLS = 3, KL_PEEL_CHOICE_BITS = 2, KL_PEEL_LEAST_SEGMENT_BITS = 3, KL_PEEL_MOST_SEGMENT_BITS = 13 };

// One per part. Its body is the packed XOR table and, if it is mutable, the packed values.
typedef struct kl_peel_entry {
    uint64_t body_at;
    uint32_t starts; // the cells where a key's first may lie: all but the last two segments
    uint32_t salt;   // differs from one attempt to the next
} kl_peel_entry;

typedef struct kl_peel_cells {
    uint64_t at[KL_PEEL_CELLS];
} kl_peel_cells;

// Its low bits, and those from bit 16, move the second and third cells within their segments.
KL_INLINE uint64_t kl_peel_scatter(kl_signature signature, uint32_t salt) {
    return kl_fold(signature.high ^ signature.low ^ salt, KL_MIX_2);
}

KL_INLINE kl_peel_cells kl_peel_cells_from(uint64_t first, uint64_t scatter, uint64_t segment) {
    return (kl_peel_cells){{first, (first + segment) ^ (scatter & (segment - 1)),
                            (first + 2 * segment) ^ (scatter >> 16 & (segment - 1))}};
}

// The format of the XOR table's cells.
KL_INLINE kl_cell_format kl_peel_format(kl_cell_format cell, bool is_mutable) {
    return is_mutable ? kl_make_cell_format(cell.check_bits, KL_PEEL_CHOICE_BITS, 0) : cell;
}

// The mask for the value. The check word is the mask for the check.
KL_INLINE uint64_t kl_peel_mask(const kl_cell_format *format, kl_signature signature) {
    return kl_rotate_right(kl_check_word(signature), format->check_bits);
}

typedef struct kl_peel_reader {
    kl_reader base;
    kl_cell_format format;
    const uint8_t *directory, *bodies;
    uint64_t parts, segment;
} kl_peel_reader;

kl_open_fn kl_open_peel;
extern const kl_part_method kl_peel_method; // its parameter is log2 of the cells per segment

size_t kl_solve_peel(const kl_parts_plan *plan, kl_part *part, kl_arena *arena, uint8_t **solution);

// The cells that a part of this many keys gets at an attempt, less the last two segments.
uint32_t kl_peel_starts(const kl_parts_plan *plan, uint64_t keys, unsigned attempt);

KL_DECLARE_KERNEL(const kl_lookups, kl_peel_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_peel_byte_lookups); // for cells of 8 bits
KL_DECLARE_KERNEL(const kl_lookups, kl_peel_mutable_lookups);
KL_DECLARE_KERNEL(kl_find_value_fn, kl_peel_find_value);

#endif
