// The prefix code of an `entropy`, as its solver needs it; read/entropy_layout.h has the idea.
#ifndef KL_CONSTRUCT_ENTROPY_CODE_H
#define KL_CONSTRUCT_ENTROPY_CODE_H

#include "read/entropy_layout.h"

// Leaves are ranked from left to right, so that records sorted by rank put each subtree's together.
typedef struct kl_entropy_code {
    kl_entropy_tree tree;

    struct {
        uint16_t first, end;
    } ranks[KL_ENTROPY_MOST_NODES];
    uint64_t value_base;
    uint8_t rank_by_width[65]; // of the value less the base, unless it has its own leaf
    struct {
        uint64_t value;
        uint16_t rank_after; // the rank plus 1, or 0 in an empty slot
    } own[4 * KL_ENTROPY_MOST_VALUES];
    uint64_t likely_bytes;
} kl_entropy_code;

KL_INLINE size_t kl_entropy_slot(const kl_entropy_code *code, uint64_t value) {
    const size_t slots = sizeof code->own / sizeof *code->own;
    size_t slot = kl_mulhi(value * KL_GOLDEN, slots);
    while (code->own[slot].rank_after && code->own[slot].value != value) slot = slot + 1 < slots ? slot + 1 : 0;
    return slot;
}

// The code comes from a sample of at most about this many keys.
enum { KL_ENTROPY_SAMPLE_KEYS = 1 << 15 };

// A filter's values are 1 for a member and 0 for an excluded key. `work` has kl_entropy_design_bytes(sampled).
void kl_design_entropy_code(const uint64_t *sample, size_t sampled, uint64_t keys, kl_cell_format cell, bool is_filter,
                            void *work, kl_entropy_code *code);
size_t kl_entropy_design_bytes(size_t sampled);

#endif
