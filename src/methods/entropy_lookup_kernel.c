// Look-ups in an `entropy`; see entropy.h.
#include "methods/entropy_probe.h"

KL_INLINE const kl_entropy_reader *as_entropy(const kl_reader *reader) { return (const kl_entropy_reader *)reader; }

KL_INLINE kl_entropy_node node_at(const kl_entropy_reader *entropy, size_t index) {
    kl_entropy_node node;
    memcpy(&node, entropy->nodes + index * sizeof node, sizeof node);
    return node;
}

// Where the key's equation starts in one of its part's ribbons, or NULL if that is empty.
KL_INLINE const uint8_t *find_start(const kl_entropy_reader *entropy, uint64_t hash, kl_signature own, size_t ribbon,
                                    unsigned bits) {
    const uint8_t *entry = entropy->directory + kl_mulhi(hash, entropy->parts) * entropy->entry_bytes;
    kl_entropy_ribbon stored;
    memcpy(&stored, entry + sizeof(uint64_t) + ribbon * sizeof stored, sizeof stored);
    const kl_ribbon view = kl_view_entropy_ribbon(entropy->bodies + kl_load(entry), stored);
    return KL_LIKELY(stored.segments) ? kl_entropy_start(&view, bits, own) : NULL;
}

// An empty filter holds no key, and an empty decision is 0.
KL_INLINE uint64_t read_bits(const uint8_t *start, unsigned bits, kl_signature own, bool is_filter) {
    return KL_LIKELY(start) ? kl_entropy_read(start, bits, own) : is_filter;
}

// ---- One key ----

KL_INLINE uint64_t read_one(const kl_entropy_reader *entropy, kl_signature signature, unsigned ribbon, unsigned bits,
                            bool is_filter) {
    const kl_signature own = kl_entropy_signature(signature, ribbon);
    return read_bits(find_start(entropy, signature.high, own, ribbon, bits), bits, own, is_filter);
}

static kl_answer answer(const kl_reader *reader, kl_signature signature) {
    const kl_entropy_reader *entropy = as_entropy(reader);
    for (size_t index = 0;;) {
        const kl_entropy_node node = node_at(entropy, index);
        index = node.first_child;
        if (node.filter_bits && read_one(entropy, signature, node.ribbon, node.filter_bits, true)) continue;
        const uint64_t bits =
            node.width ? read_one(entropy, signature, node.ribbon + (node.filter_bits > 0u), node.width, false)
                       : index > 0;
        if (!index) return kl_answer_if(!node.is_absent, node.value + bits);
        index += bits;
    }
}

// ---- Batches: a block's keys go down the tree together, a node at a time ----

enum { BLOCK = 512, END = BLOCK };

typedef struct descent {
    kl_signature signatures[BLOCK];
    uint16_t first_at[KL_ENTROPY_MOST_NODES], next[BLOCK]; // the keys that wait at each node
    size_t count;                                          // of those in hand
    uint16_t keys[BLOCK];
    uint64_t bits[BLOCK];
} descent;

// NOLINTBEGIN(clang-analyzer-core.*): the lists of keys are filled as far as they are read
KL_INLINE void read_all_of_width(const kl_entropy_reader *entropy, descent *block, unsigned ribbon, unsigned bits,
                                 bool is_filter) {
    const size_t count = block->count;
    const uint8_t *starts[BLOCK];
    uint64_t hashes[BLOCK];
    for (size_t i = 0; i < count; i++) {
        const kl_signature signature = block->signatures[block->keys[i]], own = kl_entropy_signature(signature, ribbon);
        hashes[i] = own.high;
        starts[i] = find_start(entropy, signature.high, own, ribbon, bits);
        __builtin_prefetch(starts[i]);
        if (bits > 1 && starts[i]) __builtin_prefetch(starts[i] + KL_RIBBON_SPAN * kl_ribbon_group_bytes(bits));
    }
    for (size_t i = 0; i < count; i++)
        block->bits[i] =
            read_bits(starts[i], bits, (kl_signature){hashes[i], block->signatures[block->keys[i]].low}, is_filter);
}

static void read_all(const kl_entropy_reader *shared, descent *block, unsigned ribbon, unsigned bits, bool is_filter) {
    const kl_entropy_reader entropy = *shared;
    if (bits == 1)
        read_all_of_width(&entropy, block, ribbon, 1, is_filter);
    else
        read_all_of_width(&entropy, block, ribbon, bits, is_filter);
}

KL_INLINE void send(descent *block, uint16_t key, size_t node) {
    block->next[key] = block->first_at[node];
    block->first_at[node] = key;
}

// Sends on the keys that fail the node's filter, and keeps the others in hand.
static void apply_filter(const kl_entropy_reader *entropy, descent *block, kl_entropy_node node) {
    read_all(entropy, block, node.ribbon, node.filter_bits, true);
    uint16_t failed = block->first_at[node.first_child];
    size_t passed = 0;
    for (size_t i = 0, count = block->count; i < count; i++) {
        const uint16_t key = block->keys[passed] = block->keys[i];
        block->next[key] = failed;
        failed = block->bits[i] ? key : failed;
        passed += !block->bits[i];
    }
    block->first_at[node.first_child] = failed;
    block->count = passed;
}

static void visit_node(const kl_entropy_reader *entropy, descent *block, kl_entropy_node node, kl_query query) {
    if (node.filter_bits) apply_filter(entropy, block, node);
    if (node.width) read_all(entropy, block, node.ribbon + (node.filter_bits > 0u), node.width, false);
    const size_t count = block->count;
    if (node.first_child)
        for (size_t i = 0; i < count; i++)
            send(block, block->keys[i], node.first_child + (node.width ? block->bits[i] : 1));
    else
        for (size_t i = 0; i < count; i++)
            kl_deliver(query, block->keys[i],
                       kl_answer_if(!node.is_absent, node.value + (node.width ? block->bits[i] : 0)));
}

static void many(const kl_reader *reader, kl_query query) {
    const kl_entropy_reader *entropy = as_entropy(reader);
    descent block;
    for (size_t first = 0; first < query.count; first += BLOCK) {
        const kl_query slice = kl_query_slice(query, first, BLOCK);
        for (size_t node = 0; node < entropy->node_count; node++) block.first_at[node] = END;
        for (size_t i = 0; i < slice.count; i++) {
            block.signatures[i] = kl_query_signature(reader, slice, i);
            block.keys[i] = (uint16_t)i;
        }
        for (size_t node = 0, count = slice.count; node < entropy->node_count; node++, count = 0) {
            for (uint16_t key = block.first_at[node]; key != END; key = block.next[key]) block.keys[count++] = key;
            block.count = count;
            if (count) visit_node(entropy, &block, node_at(entropy, node), slice);
        }
    }
}
// NOLINTEND(clang-analyzer-core.*)

KL_DEFINE_LOOKUPS(kl_entropy_lookups, answer, many);
