// Planning and opening an `entropy`; see entropy.h.
#include "read/entropy.h"

static void plan_entropy(kl_parts_plan *plan) {
    const kl_entropy_code *code = plan->design;
    plan->part_bits = kl_part_bits(plan->keys, KL_PART_KEYS);
    plan->entry_bytes = sizeof(uint64_t) + code->tree.ribbon_count * sizeof(kl_entropy_ribbon);
    plan->likely_bytes = code->likely_bytes + code->likely_bytes / 4;
}

static size_t solve_entropy(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution) {
    return KL_PICK_KERNEL(plan->isa, kl_solve_entropy)(plan, part, work, solution);
}

const kl_part_method kl_entropy_method = {plan_entropy, solve_entropy, kl_put_body_offset};

// Children come after their parent, so every walk ends.
static bool is_sound(const kl_entropy_node *node, size_t index, const kl_entropy_tree *tree) {
    if (node->filter_bits > 64 || node->width > 64 ||
        node->ribbon + (node->filter_bits > 0u) + (node->width > 0u) + 0u > tree->ribbon_count)
        return false;
    if (!node->first_child) return !node->filter_bits;
    return node->first_child > index && node->width <= KL_ENTROPY_WIDEST_BRANCH &&
           node->first_child + kl_count_children(node) <= tree->node_count;
}

static bool ribbon_fits(const uint8_t *entry, unsigned index, unsigned bits, uint64_t room) {
    kl_entropy_ribbon ribbon;
    if (!bits) return true;
    memcpy(&ribbon, entry + sizeof(uint64_t) + index * sizeof ribbon, sizeof ribbon);
    return !ribbon.segments || ribbon.at + (uint64_t)ribbon.segments * KL_ENTROPY_ENTRY_BYTES +
                                       (ribbon.last_start + KL_RIBBON_SPAN) * kl_ribbon_group_bytes(bits) <=
                                   room;
}

bool kl_open_entropy(kl_reader *reader, const kl_image *image) {
    kl_parts_view view;
    kl_entropy_tree tree;
    const size_t counts = offsetof(kl_entropy_tree, nodes);
    if (!kl_open_bodies(&view, image) || !kl_read_section(image, view.root.parameter, &tree, counts) ||
        !tree.node_count || tree.node_count > KL_ENTROPY_MOST_NODES || tree.ribbon_count > 2 * KL_ENTROPY_MOST_NODES ||
        !kl_read_section(image, view.root.parameter + counts, tree.nodes, tree.node_count * sizeof *tree.nodes))
        return false;
    const uint64_t entry_bytes = sizeof(uint64_t) + tree.ribbon_count * sizeof(kl_entropy_ribbon),
                   parts = (uint64_t)1 << view.root.part_bits;
    for (size_t i = 0; i < tree.node_count; i++)
        if (!is_sound(&tree.nodes[i], i, &tree)) return false;
    if (!kl_open_directory(&view, image, entry_bytes)) return false;
    for (const uint8_t *entry = view.directory; entry < view.directory + parts * entry_bytes; entry += entry_bytes) {
        if (kl_load(entry) > view.root.body_bytes) return false;
        const uint64_t room = view.root.body_bytes - kl_load(entry);
        for (const kl_entropy_node *node = tree.nodes; node < tree.nodes + tree.node_count; node++)
            if (!ribbon_fits(entry, node->ribbon, node->filter_bits, room) ||
                !ribbon_fits(entry, node->ribbon + (node->filter_bits > 0), node->width, room))
                return false;
    }
    *(kl_entropy_reader *)reader = (kl_entropy_reader){
        *reader,        image->bytes + view.root.parameter + counts, view.directory, view.bodies, parts, entry_bytes,
        tree.node_count};
    reader->lookups = *KL_PICK_KERNEL(image->isa, kl_entropy_lookups);
    return true;
}
