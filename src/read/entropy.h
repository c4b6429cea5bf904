// Look-ups in an `entropy`; entropy_layout.h has the idea.
#ifndef KL_READ_ENTROPY_H
#define KL_READ_ENTROPY_H

#include "read/batch.h"
#include "read/entropy_layout.h"

#define KL_ENTROPY_VARIANTS(X, ...) X(0, 0, __VA_ARGS__)

KL_INLINE const kl_entropy_reader *kl_as_entropy(const kl_reader *reader) { return (const kl_entropy_reader *)reader; }

KL_INLINE kl_entropy_node kl_entropy_node_at(const kl_entropy_reader *entropy, size_t index) {
    kl_entropy_node node;
    memcpy(&node, entropy->nodes + index * sizeof node, sizeof node);
    return node;
}

// ---- One key ----

// An empty filter holds no key, and an empty decision is 0.
KL_INLINE uint64_t kl_entropy_read_one(const kl_entropy_reader *entropy, kl_signature signature, unsigned ribbon,
                                       unsigned bits, bool is_filter) {
    const uint8_t *entry = entropy->directory + kl_mulhi(signature.high, entropy->parts) * entropy->entry_bytes;
    kl_entropy_ribbon stored;
    memcpy(&stored, entry + sizeof(uint64_t) + ribbon * sizeof stored, sizeof stored);
    if (KL_UNLIKELY(!stored.segments)) return is_filter;
    const kl_ribbon view = kl_view_entropy_ribbon(entropy->bodies + kl_load(entry), stored);
    const kl_signature own = kl_entropy_signature(signature, ribbon);
    return kl_entropy_read(kl_entropy_start(&view, bits, own), bits, own);
}

static inline kl_answer kl_entropy_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    (void)variant;
    const kl_entropy_reader *entropy = kl_as_entropy(reader);
    for (size_t index = 0;;) {
        const kl_entropy_node node = kl_entropy_node_at(entropy, index);
        index = node.first_child;
        if (node.filter_bits && kl_entropy_read_one(entropy, signature, node.ribbon, node.filter_bits, true)) continue;
        const uint64_t bits = node.width ? kl_entropy_read_one(entropy, signature,
                                                               node.ribbon + (node.filter_bits > 0u), node.width, false)
                                         : index > 0;
        if (!index) return kl_answer_if(!node.is_absent, node.value + bits);
        index += bits;
    }
}

// ---- Batches: a block's keys go down the tree together, a node at a time ----

enum { KL_ENTROPY_BLOCK = 512, KL_ENTROPY_END = KL_ENTROPY_BLOCK };

// A key is given a node's answer as soon as it gets there, so only those that have more to read need to wait.
typedef struct kl_descent {
    // By node:
    uint64_t values[KL_ENTROPY_MOST_NODES];
    bool found[KL_ENTROPY_MOST_NODES], goes_on[KL_ENTROPY_MOST_NODES];
    uint16_t first_waiting[KL_ENTROPY_MOST_NODES];
    // By key:
    uint64_t highs[KL_ENTROPY_BLOCK], lows[KL_ENTROPY_BLOCK];
    uint16_t next_waiting[KL_ENTROPY_BLOCK];
    // The keys in hand, and what was read for each.
    size_t count;
    uint16_t keys[KL_ENTROPY_BLOCK];
    uint64_t bits[KL_ENTROPY_BLOCK];
} kl_descent;

// NOLINTBEGIN(clang-analyzer-core.*): the lists of keys are filled as far as they are read
// The last step of the next function. Before it, `bits` of the block holds the check words. `stored` is NULL unless
// some key's ribbon is empty.
KL_INLINE void kl_entropy_read_equations(const kl_entropy_reader *entropy, kl_descent *block, unsigned bits,
                                         const uint64_t *starts_at, const uint64_t *coefficients,
                                         const uint64_t *stored, bool is_filter) {
    enum { AHEAD = KL_PIPELINE_DEPTH };
    const size_t count = block->count;
    const uint64_t bytes = KL_RIBBON_SPAN * kl_ribbon_group_bytes(bits);
    for (size_t i = 0; i < kl_min(AHEAD, count); i++) kl_prefetch_equation(entropy->bodies + starts_at[i], bytes, bits);
    for (size_t i = 0; i < count; i++) {
        if (KL_LIKELY(i + AHEAD < count)) kl_prefetch_equation(entropy->bodies + starts_at[i + AHEAD], bytes, bits);
        block->bits[i] = KL_UNLIKELY(stored) && !(uint16_t)(stored[i] >> 32)
                             ? is_filter
                             : kl_entropy_unmask(entropy->bodies + starts_at[i], bits, coefficients[i], block->bits[i]);
    }
}

// As kl_entropy_read_one, for the keys in hand. Each step is a short loop, which the CPU overlaps better than one long
// chain.
KL_INLINE void kl_entropy_read_all_of_width(const kl_entropy_reader *entropy, kl_descent *block, unsigned ribbon,
                                            unsigned bits, bool is_filter, bool is_signed) {
    const size_t count = block->count, whole = kl_round_up(count, KL_LANES);
    const unsigned part_shift = 63 - kl_lowest_one(entropy->parts);
    const uint64_t group_bytes = kl_ribbon_group_bytes(bits);
    uint64_t hashes[KL_ENTROPY_BLOCK], coefficients[KL_ENTROPY_BLOCK], stored[KL_ENTROPY_BLOCK],
        places[KL_ENTROPY_BLOCK], entries[KL_ENTROPY_BLOCK], *const check_words = block->bits;
    unsigned has_empty = 0;
    for (size_t i = count; i < whole; i++) block->keys[i] = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < whole; i++) hashes[i] = block->highs[block->keys[i]];
    for (size_t i = 0; is_signed && i < whole; i++) check_words[i] = block->lows[block->keys[i]];
    for (size_t i = 0; i < count; i += KL_LANES) {
        kl_signature_lanes own = {kl_load_lanes(hashes + i),
                                  is_signed ? kl_load_lanes(check_words + i) : (kl_lanes){0}};
        kl_put_lanes(places + i, kl_multiply_halves(own.high >> 1 >> part_shift, kl_all_lanes(entropy->entry_bytes)));
        own.high = kl_remix_lanes(own, kl_entropy_salt(ribbon));
        kl_put_lanes(hashes + i, own.high);
        kl_put_lanes(coefficients + i, kl_ribbon_coefficient_lanes(own));
        kl_put_lanes(check_words + i, kl_check_lanes(own));
    }

    kl_gather(entropy->directory + sizeof(uint64_t) + ribbon * sizeof(kl_entropy_ribbon), places, whole, stored);
    kl_gather(entropy->directory, places, whole, places);
    for (size_t i = 0; i < count; i += KL_LANES) {
        const kl_lanes fields = kl_load_lanes(stored + i), segments = fields >> 32 & UINT16_MAX;
        const kl_lanes directory_at = (kl_load_lanes(places + i) + (fields & UINT32_MAX)) & (kl_lanes)(segments != 0);
        kl_lanes bins;
        kl_put_lanes(entries + i, directory_at + kl_ribbon_entry_lanes(kl_load_lanes(hashes + i), segments,
                                                                       KL_ENTROPY_ENTRY_BYTES, &bins));
        kl_put_lanes(hashes + i, bins);
        kl_put_lanes(places + i, directory_at + segments * (uint64_t)KL_ENTROPY_ENTRY_BYTES);
        has_empty |= kl_lanes_at_most(segments, 0);
    }
    kl_gather(entropy->bodies, entries, whole, entries);
    for (size_t i = 0; i < count; i += KL_LANES) {
        const kl_lanes start = kl_ribbon_start_lanes(kl_load_lanes(entries + i), KL_ENTROPY_ENTRY_BYTES,
                                                     kl_load_lanes(hashes + i), kl_load_lanes(stored + i) >> 48);
        kl_put_lanes(places + i, kl_load_lanes(places + i) + kl_multiply_halves(start, kl_all_lanes(group_bytes)));
    }
    kl_entropy_read_equations(entropy, block, bits, places, coefficients, has_empty ? stored : NULL, is_filter);
}

KL_OUTLINE void kl_entropy_read_all(const kl_entropy_reader *shared, kl_descent *block, unsigned ribbon, unsigned bits,
                                    bool is_filter, bool is_signed) {
    const kl_entropy_reader entropy = *shared;
    if (bits == 1)
        kl_entropy_read_all_of_width(&entropy, block, ribbon, 1, is_filter, is_signed);
    else
        kl_entropy_read_all_of_width(&entropy, block, ribbon, bits, is_filter, is_signed);
}

KL_INLINE kl_answer kl_entropy_answer_at(const kl_descent *block, size_t node) {
    return (kl_answer){block->values[node], block->found[node]};
}

KL_INLINE void kl_entropy_enlist(kl_descent *block, uint16_t key, size_t node) {
    block->next_waiting[key] = block->first_waiting[node];
    block->first_waiting[node] = key;
}

// Sends the keys that fail a filter to `child`, and keeps the others in hand.
KL_INLINE void kl_entropy_apply_filter(kl_descent *block, size_t child, kl_query query) {
    const kl_answer failure = kl_entropy_answer_at(block, child);
    const size_t count = block->count;
    uint16_t failed[KL_ENTROPY_BLOCK];
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint16_t key = block->keys[passed] = failed[i - passed] = block->keys[i];
        passed += !block->bits[i];
        kl_deliver(query, key, failure);
    }
    for (size_t i = 0; block->goes_on[child] && i < count - passed; i++) kl_entropy_enlist(block, failed[i], child);
    block->count = passed;
}

// Sends each key in hand to the child that its bits name.
KL_INLINE void kl_entropy_branch(kl_descent *block, size_t first_child, kl_query query) {
    uint16_t children[KL_ENTROPY_BLOCK];
    size_t waiting = 0;
    for (size_t i = 0, count = block->count; i < count; i++) {
        const size_t child = children[waiting] = (uint16_t)(first_child + block->bits[i]);
        kl_deliver(query, block->keys[waiting] = block->keys[i], kl_entropy_answer_at(block, child));
        waiting += block->goes_on[child];
    }
    for (size_t i = 0; i < waiting; i++) kl_entropy_enlist(block, block->keys[i], children[i]);
}

static inline void kl_entropy_pass_node(const kl_entropy_reader *entropy, kl_descent *__restrict block,
                                        kl_entropy_node node, kl_query query) {
    if (node.filter_bits) {
        kl_entropy_read_all(entropy, block, node.ribbon, node.filter_bits, true, query.is_signed);
        kl_entropy_apply_filter(block, node.first_child, query);
    }
    if (node.width)
        kl_entropy_read_all(entropy, block, node.ribbon + (node.filter_bits > 0u), node.width, false, query.is_signed);
    else
        memset(block->bits, 0, block->count * sizeof *block->bits);
    if (node.first_child)
        kl_entropy_branch(block, node.first_child + (node.width ? 0u : 1u), query);
    else
        for (size_t i = 0; i < block->count; i++)
            kl_deliver(query, block->keys[i], kl_answer_if(!node.is_absent, node.value + block->bits[i]));
}

static inline void kl_entropy_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    (void)variant;
    const kl_entropy_reader *entropy = kl_as_entropy(reader);
    kl_descent block;
    for (size_t i = 0; i < entropy->node_count; i++) {
        const kl_entropy_node node = kl_entropy_node_at(entropy, i);
        block.found[i] = !node.is_absent;
        block.values[i] = kl_answer_if(!node.is_absent, node.value).value;
        block.goes_on[i] = node.first_child || node.width;
    }
    for (size_t first = 0; first < query.count; first += KL_ENTROPY_BLOCK) {
        const kl_query slice = kl_query_slice(query, first, KL_ENTROPY_BLOCK);
        for (size_t i = 0; i < slice.count; i += KL_LANES) {
            const kl_signature_lanes signatures = kl_query_some_lanes(reader, slice, i);
            kl_put_lanes(block.highs + i, signatures.high);
            kl_put_lanes(block.lows + i, signatures.low);
        }
        for (size_t i = 0; i < slice.count; i++) block.keys[i] = (uint16_t)i;
        for (size_t node = 0; node < entropy->node_count; node++) block.first_waiting[node] = KL_ENTROPY_END;
        for (size_t node = 0, count = slice.count; node < entropy->node_count; node++, count = 0) {
            for (uint16_t key = block.first_waiting[node]; key != KL_ENTROPY_END; key = block.next_waiting[key])
                block.keys[count++] = key;
            block.count = count;
            if (count) kl_entropy_pass_node(entropy, &block, kl_entropy_node_at(entropy, node), slice);
        }
    }
}
// NOLINTEND(clang-analyzer-core.*)

#endif
