// Designing an `entropy` table's prefix code from a sample of its values; see code.h. All of it is in integers, so
// that every CPU finds the same code.
#include "construct/entropy/code.h"

#include "records/record.h"

#include <stdlib.h>

enum {
    WEIGHT_BITS = 8,         // a sampled key weighs 2^8, so that fractions of one can be counted
    RIBBON_FIXED_BITS = 160, // per part: the directory entries and the columns at its end
    LEAST_SAMPLED = 8,
    NO_SYMBOL = UINT16_MAX,
};

typedef struct tally {
    uint64_t value, count;
} tally;

// A leaf, or two symbols joined.
typedef struct symbol {
    uint64_t weight, value;
    uint16_t common, rare; // NO_SYMBOL in a leaf
    uint16_t leaves, rank;
    uint8_t filter_bits, width;
    bool is_absent, is_own;
} symbol;

typedef struct designer {
    symbol symbols[KL_ENTROPY_MOST_NODES];
    uint16_t count, by_width[65];
    uint64_t worthwhile; // the bits that a leaf must save in the sample
    uint64_t cost;       // in bits, times the weight of a key
} designer;

static uint16_t add_leaf(designer *design, uint64_t weight, uint64_t value, unsigned width) {
    design->symbols[design->count] = (symbol){weight, value, NO_SYMBOL, NO_SYMBOL, 1, .width = (uint8_t)width};
    design->cost += weight * width;
    return design->count++;
}

// ---- Leaves ----

static int by_falling_count(const void *left, const void *right) {
    const tally *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->value > b->value) - (a->value < b->value);
}

size_t kl_entropy_design_bytes(size_t sampled) { return (3 * sampled / 2 + 1) * sizeof(tally); }

// Moves the values that are not rare to the front of `tallies`, commonest first, and returns their number.
static size_t count_values(const uint64_t *sample, size_t sampled, uint64_t base, tally *tallies,
                           uint64_t by_width[65]) {
    const size_t slots = kl_entropy_design_bytes(sampled) / sizeof *tallies;
    memset(tallies, 0, slots * sizeof *tallies);
    for (size_t i = 0; i < sampled; i++) {
        const uint64_t value = sample[i] - base;
        size_t slot = kl_mulhi(kl_mix(value), slots);
        while (tallies[slot].count && tallies[slot].value != value) slot = slot + 1 < slots ? slot + 1 : 0;
        tallies[slot] = (tally){value, tallies[slot].count + 1};
        by_width[kl_bit_width(value)]++;
    }
    size_t frequent = 0;
    for (size_t slot = 0; slot < slots; slot++)
        if (tallies[slot].count >= LEAST_SAMPLED) tallies[frequent++] = tallies[slot];
    qsort(tallies, frequent, sizeof *tallies, by_falling_count);
    return frequent;
}

// The values of one bit width share a leaf, which suits counts and other values that thin out as they grow. A value
// that is far commoner than the others of its width gets its own, and a width that is too rare joins the leaf for the
// rest.
static void choose_leaves(designer *design, const tally *tallies, size_t frequent, uint64_t by_width[65],
                          unsigned value_bits) {
    for (const tally *next = tallies; next < tallies + frequent && design->count < KL_ENTROPY_MOST_VALUES; next++) {
        const unsigned width = kl_bit_width(next->value);
        if (width < 2) continue; // 0 and 1 are alone in their widths
        const kl_u128 excess =
            ((kl_u128)next->count << (width - 1)) * 2 / by_width[width]; // twice the ratio to the mean
        if (excess < 3 || next->count * kl_bit_width((uint64_t)(excess >> 1)) < design->worthwhile) continue;
        design->symbols[add_leaf(design, next->count << WEIGHT_BITS, next->value, 0)].is_own = true;
        by_width[width] -= next->count;
    }
    uint64_t rest = 0;
    unsigned widest = 0;
    bool has_rest = false;
    for (unsigned width = 0; width <= value_bits; width++) {
        const unsigned low_bits = width ? width - 1 : 0;
        design->by_width[width] = NO_SYMBOL;
        if (value_bits <= 1 || by_width[width] * (value_bits - low_bits) >= design->worthwhile) {
            design->by_width[width] =
                add_leaf(design, by_width[width] << WEIGHT_BITS | 1, width ? (uint64_t)1 << low_bits : 0, low_bits);
            continue;
        }
        rest += by_width[width];
        widest = width;
        has_rest = true;
    }
    const uint16_t leaf = has_rest ? add_leaf(design, rest << WEIGHT_BITS | 1, 0, widest) : NO_SYMBOL;
    for (unsigned width = 0; width <= value_bits; width++)
        if (design->by_width[width] == NO_SYMBOL) design->by_width[width] = leaf;
}

// ---- Decisions ----

static uint64_t decision_cost(uint64_t common, uint64_t rare, unsigned filter_bits) {
    return rare * (filter_bits + 1) + (common >> filter_bits);
}

// `rare` gets a filter of at least `least_bits`. A filter is one more look-up, so it has to save 3%.
static uint16_t join(designer *design, uint16_t common, uint16_t rare, unsigned least_bits) {
    const uint64_t common_weight = design->symbols[common].weight, rare_weight = design->symbols[rare].weight;
    unsigned bits = least_bits;
    while (bits < 63 &&
           decision_cost(common_weight, rare_weight, bits + 1) < decision_cost(common_weight, rare_weight, bits))
        bits++;
    if (!least_bits && decision_cost(common_weight, rare_weight, bits) * 100 > (common_weight + rare_weight) * 97)
        bits = 0;
    design->cost += decision_cost(common_weight, rare_weight, bits);
    design->symbols[design->count] = (symbol){common_weight + rare_weight,
                                              0,
                                              common,
                                              rare,
                                              (uint16_t)(design->symbols[common].leaves + design->symbols[rare].leaves),
                                              .filter_bits = (uint8_t)bits,
                                              .width = 1};
    return design->count++;
}

static uint16_t take_lightest(const designer *design, bool *taken) {
    uint16_t lightest = NO_SYMBOL;
    for (uint16_t i = 0; i < design->count; i++)
        if (!taken[i] && (lightest == NO_SYMBOL || design->symbols[i].weight < design->symbols[lightest].weight))
            lightest = i;
    taken[lightest] = true;
    return lightest;
}

// Huffman's algorithm. Returns the root.
static uint16_t join_all(designer *design) {
    bool taken[KL_ENTROPY_MOST_NODES] = {0};
    for (unsigned left = design->count; left > 1; left--) {
        const uint16_t rare = take_lightest(design, taken);
        join(design, take_lightest(design, taken), rare, 0);
    }
    return design->count - 1;
}

// A map's check is a filter of all its keys, with no decision after it.
static uint16_t add_check(designer *design, uint16_t root, unsigned check_bits) {
    const uint16_t absent = add_leaf(design, 0, 0, 0);
    design->symbols[absent].is_absent = true;
    design->cost += design->symbols[root].weight * check_bits;
    design->symbols[design->count] =
        (symbol){0, 0, absent, root, (uint16_t)(design->symbols[root].leaves + 1), .filter_bits = (uint8_t)check_bits};
    return design->count++;
}

// Other keys get a random side of a decision, so it counts as one of a filter's check bits.
static uint16_t design_filter(designer *design, unsigned check_bits) {
    const uint16_t excluded = design->by_width[0], members = design->by_width[1];
    design->symbols[excluded].is_absent = true;
    design->symbols[members].value = 0;
    return check_bits ? join(design, excluded, members, check_bits - 1) : join_all(design);
}

// ---- Laying the tree out ----

static bool is_plain_decision(const symbol *node) { return node->common != NO_SYMBOL && !node->filter_bits; }

// A ribbon gives several bits for the price of one, so a full subtree of plain decisions is a single node.
// Lists the children in `below`, and returns the node's width.
static unsigned gather_children(const designer *design, const symbol *parent, uint16_t *below) {
    below[0] = parent->common;
    below[1] = parent->rare;
    unsigned width = parent->width;
    for (; is_plain_decision(parent) && width < KL_ENTROPY_WIDEST_BRANCH; width++) {
        for (size_t i = 0; i < 1u << width; i++)
            if (!is_plain_decision(&design->symbols[below[i]])) return width;
        for (size_t i = 1u << width; i--;) {
            below[2 * i + 1] = design->symbols[below[i]].rare;
            below[2 * i] = design->symbols[below[i]].common;
        }
    }
    return width;
}

static void lay_out(designer *design, uint16_t root, kl_entropy_code *code) {
    kl_entropy_tree *tree = &code->tree;
    uint16_t order[KL_ENTROPY_MOST_NODES] = {root};
    tree->node_count = 1;
    for (size_t index = 0; index < tree->node_count; index++) {
        const symbol *from = &design->symbols[order[index]];
        kl_entropy_node *node = &tree->nodes[index];
        *node = (kl_entropy_node){from->value + code->value_base,
                                  0,
                                  (uint16_t)tree->ribbon_count,
                                  from->filter_bits,
                                  from->width,
                                  from->is_absent,
                                  0};
        code->ranks[index].first = from->rank;
        code->ranks[index].end = from->rank + from->leaves;
        tree->ribbon_count += (node->filter_bits > 0u) + (node->width > 0u);
        if (from->is_own) {
            const size_t slot = kl_entropy_slot(code, from->value);
            code->own[slot].value = from->value;
            code->own[slot].rank_after = from->rank + 1;
        }
        if (from->common == NO_SYMBOL) continue;
        node->value = 0;
        node->first_child = (uint16_t)tree->node_count;
        node->width = (uint8_t)gather_children(design, from, order + tree->node_count);
        uint16_t rank = from->rank;
        for (size_t child = 0; child < kl_count_children(node); child++) {
            symbol *below = &design->symbols[order[tree->node_count++]];
            below->rank = rank;
            rank += below->leaves;
        }
    }
}

void kl_design_entropy_code(const uint64_t *sample, size_t sampled, uint64_t keys, kl_cell_format cell, bool is_filter,
                            void *work, kl_entropy_code *code) {
    tally *tallies = work;
    const unsigned part_bits = kl_part_bits(keys, KL_PART_KEYS), value_bits = is_filter ? 1 : cell.value_bits;

    designer design = {.worthwhile =
                           (uint64_t)2 * RIBBON_FIXED_BITS * sampled / kl_max(keys >> part_bits, 1) + LEAST_SAMPLED};
    uint64_t by_width[65] = {0};
    *code = (kl_entropy_code){.value_base = cell.value_base};
    const size_t frequent = count_values(sample, sampled, cell.value_base, tallies, by_width);
    choose_leaves(&design, tallies, frequent, by_width, value_bits);
    uint16_t root = is_filter ? design_filter(&design, cell.check_bits) : join_all(&design);
    if (!is_filter && cell.check_bits) root = add_check(&design, root, cell.check_bits);
    lay_out(&design, root, code);
    for (unsigned width = 0; width <= value_bits; width++)
        code->rank_by_width[width] = (uint8_t)design.symbols[design.by_width[width]].rank;
    const uint64_t bits = (uint64_t)((kl_u128)design.cost * keys / kl_max(sampled, 1) >> WEIGHT_BITS);
    code->likely_bytes = (bits + bits / 20 + ((uint64_t)code->tree.ribbon_count * RIBBON_FIXED_BITS << part_bits)) / 8 +
                         code->tree.node_count * sizeof(kl_entropy_node);
}
