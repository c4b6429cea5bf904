// Method `entropy`: skewed values at close to their entropy, and filters with exclusions.
//
// A key finds its value by walking a prefix code, whose decisions it reads from small ribbons. A lopsided decision
// costs far less than a bit: a filter holds the rare side, and only the keys that pass it store which side they are on,
// as in Mozilla's clubcard and Hamburg's compressed_map. A leaf is one value, or a range whose low bits a ribbon
// holds. The code is the same for the whole table, and each part has its own ribbons.
#ifndef KL_READ_ENTROPY_LAYOUT_H
#define KL_READ_ENTROPY_LAYOUT_H

#include "read/ribbon_layout.h"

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

// ---- Reading a ribbon. The signature is the ribbon's own. ----

KL_INLINE const uint8_t *kl_entropy_start(const kl_ribbon *ribbon, unsigned bits, kl_signature signature) {
    return kl_ribbon_start(ribbon, KL_ENTROPY_ENTRY_BYTES, kl_ribbon_group_bytes(bits), signature.high);
}

// The 1 to 64 bits that were stored for the key, from its coefficients and check word. A filter stores 0.
KL_INLINE uint64_t kl_entropy_unmask(const uint8_t *start, unsigned bits, uint64_t coefficients, uint64_t check_word) {
    const uint64_t product = kl_ribbon_product_up_to(bits, start, kl_ribbon_group_bytes(bits), coefficients);
    return (product ^ check_word) & UINT64_MAX >> (-bits & 63);
}

KL_INLINE uint64_t kl_entropy_read(const uint8_t *start, unsigned bits, kl_signature signature) {
    return kl_entropy_unmask(start, bits, kl_ribbon_coefficients(signature), kl_check_word(signature));
}

// ---- Opening ----

// Children come after their parent, so every walk ends.
static inline bool kl_is_sound_node(const kl_entropy_node *node, size_t index, const kl_entropy_tree *tree) {
    if (node->filter_bits > 64 || node->width > 64 ||
        node->ribbon + (node->filter_bits > 0u) + (node->width > 0u) + 0u > tree->ribbon_count)
        return false;
    if (!node->first_child) return !node->filter_bits;
    return node->first_child > index && node->width <= KL_ENTROPY_WIDEST_BRANCH &&
           node->first_child + kl_count_children(node) <= tree->node_count;
}

static inline bool kl_ribbon_fits(const uint8_t *entry, unsigned index, unsigned bits, uint64_t room) {
    kl_entropy_ribbon ribbon;
    if (!bits) return true;
    memcpy(&ribbon, entry + sizeof(uint64_t) + index * sizeof ribbon, sizeof ribbon);
    return !ribbon.segments || ribbon.at + (uint64_t)ribbon.segments * KL_ENTROPY_ENTRY_BYTES +
                                       (ribbon.last_start + KL_RIBBON_SPAN) * kl_ribbon_group_bytes(bits) <=
                                   room;
}

static inline int kl_open_entropy(kl_reader *reader, const kl_image *image) {
    kl_parts_view view;
    kl_entropy_tree tree;
    const size_t counts = offsetof(kl_entropy_tree, nodes);
    if (!kl_open_bodies(&view, image) || !kl_read_section(image, view.root.parameter, &tree, counts) ||
        !tree.node_count || tree.node_count > KL_ENTROPY_MOST_NODES || tree.ribbon_count > 2 * KL_ENTROPY_MOST_NODES ||
        !kl_read_section(image, view.root.parameter + counts, tree.nodes, tree.node_count * sizeof *tree.nodes))
        return KL_UNSOUND;
    const uint64_t entry_bytes = sizeof(uint64_t) + tree.ribbon_count * sizeof(kl_entropy_ribbon),
                   parts = (uint64_t)1 << view.root.part_bits;
    for (size_t i = 0; i < tree.node_count; i++)
        if (!kl_is_sound_node(&tree.nodes[i], i, &tree)) return KL_UNSOUND;
    if (!kl_open_directory(&view, image, entry_bytes)) return KL_UNSOUND;
    for (const uint8_t *entry = view.directory; entry < view.directory + parts * entry_bytes; entry += entry_bytes) {
        if (kl_load(entry) > view.root.body_bytes) return KL_UNSOUND;
        const uint64_t room = view.root.body_bytes - kl_load(entry);
        for (const kl_entropy_node *node = tree.nodes; node < tree.nodes + tree.node_count; node++)
            if (!kl_ribbon_fits(entry, node->ribbon, node->filter_bits, room) ||
                !kl_ribbon_fits(entry, node->ribbon + (node->filter_bits > 0), node->width, room))
                return KL_UNSOUND;
    }
    *(kl_entropy_reader *)reader = (kl_entropy_reader){
        *reader,        image->bytes + view.root.parameter + counts, view.directory, view.bodies, parts, entry_bytes,
        tree.node_count};
    return 0;
}

#endif
