// Method `entropy`: skewed values at close to their entropy, and filters with exclusions.
//
// A key finds its value by walking a prefix code, whose decisions it reads from small ribbons. A lopsided decision
// costs far less than a bit: a filter holds the rare side, and only the keys that pass it store which side they are on,
// as in Mozilla's clubcard and Hamburg's compressed_map. A leaf is one value, or a range whose low bits a ribbon
// holds. The code is the same for the whole table, and each part has its own ribbons.
#ifndef KL_READ_ENTROPY_H
#define KL_READ_ENTROPY_H

#include "read/ribbon.h"

enum {
    KL_ENTROPY_MOST_VALUES = 96,                              // that get a leaf of their own
    KL_ENTROPY_MOST_LEAVES = KL_ENTROPY_MOST_VALUES + 65 + 2, // and one per bit width, one for the rest, and absent
    KL_ENTROPY_MOST_NODES = 2 * KL_ENTROPY_MOST_LEAVES,
    KL_ENTROPY_WIDEST_BRANCH = 7,
    KL_ENTROPY_ENTRY_BYTES = 3, // of a ribbon's directory
};

// Node 0 is the root, and children lie together after their parent. A key that fails the filter goes to child 0.
// Any other reads `width` bits, which name its child, or goes to child 1 if there are none.
typedef struct kl_entropy_node {
    uint64_t value;       // a leaf's, to which the bits are added
    uint16_t first_child; // 0 for a leaf
    uint16_t ribbon;      // the filter's, if it has any bits, and then that for `width`
    uint8_t filter_bits, width, is_absent, reserved;
} kl_entropy_node;

KL_INLINE size_t kl_count_children(const kl_entropy_node *node) { return kl_max((uint64_t)1 << node->width, 2); }

// A part's directory entry is where its body starts, and then one of these for each ribbon.
typedef struct kl_entropy_ribbon {
    uint32_t at;         // in the body: the segments' entries, and then the groups
    uint16_t segments;   // 0 if it has no keys
    uint16_t last_start; // its number of groups less KL_RIBBON_SPAN
} kl_entropy_ribbon;

// Each ribbon sees its own hash of the key, and its bits are XORed with the check word of that.
KL_INLINE uint64_t kl_entropy_salt(unsigned ribbon) { return (ribbon + 1) * KL_GOLDEN; }

KL_INLINE kl_signature kl_entropy_signature(kl_signature signature, unsigned ribbon) {
    return (kl_signature){kl_remix(signature, kl_entropy_salt(ribbon)), signature.low};
}

KL_INLINE kl_ribbon kl_view_entropy_ribbon(const uint8_t *body, kl_entropy_ribbon ribbon) {
    return (kl_ribbon){body + ribbon.at, body + ribbon.at + (size_t)ribbon.segments * KL_ENTROPY_ENTRY_BYTES,
                       ribbon.segments, ribbon.last_start};
}

// In the file, at the offset that the parts' parameter gives: the two counts, and that many nodes.
typedef struct kl_entropy_tree {
    uint32_t node_count, ribbon_count;
    kl_entropy_node nodes[KL_ENTROPY_MOST_NODES];
} kl_entropy_tree;

typedef struct kl_entropy_reader {
    kl_reader base;
    const uint8_t *nodes, *directory, *bodies;
    uint64_t parts, entry_bytes, node_count;
} kl_entropy_reader;

kl_open_fn kl_open_entropy;
KL_DECLARE_KERNEL(const kl_lookups, kl_entropy_lookups);

// ---- Building ----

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

extern const kl_part_method kl_entropy_method; // the plan's `design` is the code

typedef size_t kl_solve_entropy_fn(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
KL_DECLARE_KERNEL(kl_solve_entropy_fn, kl_solve_entropy);

#endif
