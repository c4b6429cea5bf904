// Look-ups in `split`; split_layout.h has the idea.
#ifndef KL_READ_SPLIT_H
#define KL_READ_SPLIT_H

#include "read/batch.h"
#include "read/split_layout.h"

typedef struct kl_split_reader {
    kl_reader base;
    const uint8_t *directory, *bodies;
    uint64_t parts, buckets, drift_bytes; // the last two are for each part
    kl_split_shapes shapes;
} kl_split_reader;

#define KL_SPLIT_VARIANTS(X, ...) X(0, 0, __VA_ARGS__)

KL_INLINE const kl_split_entry *kl_split_entry_of(const kl_split_reader *split, uint64_t part) {
    return (const kl_split_entry *)split->directory + part;
}

static inline int kl_open_split(kl_reader *reader, const kl_image *image) {
    kl_split_reader *split = (kl_split_reader *)reader;
    kl_parts_view view;
    if (!kl_open_bodies(&view, image) || !kl_open_directory(&view, image, sizeof(kl_split_entry))) return KL_UNSOUND;
    if (!view.root.parameter || view.root.parameter > KL_SPLIT_MOST_PART_KEYS) return KL_UNSOUND;
    split->directory = view.directory;
    split->bodies = view.bodies;
    split->parts = (uint64_t)1 << view.root.part_bits;
    split->buckets = view.root.parameter;
    split->drift_bytes = kl_split_drift_bytes(split->buckets);
    uint64_t keys = 0;
    for (uint64_t part = 0; part < split->parts; part++) {
        const kl_split_entry entry = *kl_split_entry_of(split, part);
        if (entry.first != keys || entry.keys > KL_SPLIT_MOST_PART_KEYS || entry.body_at > view.root.body_bytes)
            return KL_UNSOUND;
        if (kl_split_body_bytes(split->buckets, entry.keys, reader->cell.bits) > view.root.body_bytes - entry.body_at)
            return KL_UNSOUND;
        keys += entry.keys;
    }
    kl_make_split_shapes(&split->shapes, reader->keys);
    return keys == reader->keys ? 0 : KL_UNSOUND;
}

// ---- The walk from a bucket's root to a leaf ----

// A node: its position in the stream, its first key's number within the part, and its number of keys.
typedef struct kl_split_node {
    uint32_t at, first, keys;
} kl_split_node;

// The drifts of a bucket and of the next one are in the word at this address.
KL_INLINE const uint8_t *kl_split_drifts_at(const uint8_t *body, uint32_t bucket) { return body + bucket * 3 / 2; }

// Whatever the drifts hold, the bucket lies within the part, and so its nodes lie within the stream.
KL_INLINE kl_split_node kl_split_root(uint32_t word, uint32_t bucket, uint32_t stride, uint32_t part_keys) {
    const uint32_t drifts = word >> bucket % 2 * 4, mask = (1 << KL_SPLIT_DRIFT_BITS) - 1;
    const uint32_t first = kl_split_expected(bucket, stride) + (drifts & mask) - KL_SPLIT_NO_DRIFT;
    const uint32_t next =
        kl_split_expected(bucket + 1, stride) + (drifts >> KL_SPLIT_DRIFT_BITS & mask) - KL_SPLIT_NO_DRIFT;
    const uint32_t end = next < part_keys ? next : part_keys, claimed = (end - first) & KL_SPLIT_LARGEST_NODE;
    const uint32_t keys = claimed < end ? claimed : end;
    return (kl_split_node){kl_split_root_at(end), end - keys, keys};
}

// The word that holds the seed of the node at this position, and the key's place under that seed.
KL_INLINE uint32_t kl_split_word(const uint8_t *stream, uint32_t at) {
    return kl_load_32(stream + at / KL_SPLIT_TICKS / 8);
}

KL_INLINE uint32_t kl_split_place_in(kl_split_node node, uint32_t word, uint32_t hash) {
    const uint32_t seed = word >> node.at / KL_SPLIT_TICKS % 8 & ((1 << KL_SPLIT_SEED_BITS) - 1);
    return kl_split_place(hash, seed, node.keys);
}

// The child that the key goes to, or the node itself if it is a leaf. It has no branch, so a loop of it vectorizes.
KL_INLINE kl_split_node kl_split_child(kl_split_node node, uint32_t shape, uint32_t word, uint32_t hash) {
    const uint32_t left = kl_split_left_keys(shape);
    const uint32_t if_right = -(uint32_t)((int32_t)kl_split_place_in(node, word, hash) >= (int32_t)left);
    const uint32_t ticks = (kl_split_to_right(shape) & if_right) | (kl_split_to_left(shape) & ~if_right);
    return (kl_split_node){node.at - ticks, node.first + (left & if_right), left + ((node.keys - 2 * left) & if_right)};
}

KL_INLINE kl_split_node kl_split_leaf(const kl_split_shapes *shapes, const uint8_t *stream, kl_split_node node,
                                      uint32_t hash) {
    while (node.keys > KL_SPLIT_LEAF)
        node = kl_split_child(node, shapes->of[node.keys], kl_split_word(stream, node.at), hash);
    return node;
}

KL_INLINE const uint8_t *kl_split_cells(const kl_split_reader *split, const kl_split_entry *entry) {
    return split->bodies + entry->body_at + split->drift_bytes + kl_split_stream_bytes(entry->keys);
}

// Another key may fall into an empty bucket at the very end, past the last number.
KL_INLINE uint64_t kl_split_number(const kl_reader *reader, uint64_t number) {
    return kl_min(number, reader->keys - 1);
}

KL_INLINE bool kl_split_passes(const kl_cell_format *format, const uint8_t *cells, uint32_t within,
                               uint64_t check_word) {
    return kl_answer_from_cell(format, check_word, kl_load_cell(format, cells, within)).found;
}

KL_INLINE kl_answer kl_split_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    (void)variant;
    const kl_split_reader *split = (const kl_split_reader *)reader;
    uint64_t in_part;
    const kl_split_entry *entry = kl_split_entry_of(split, kl_multiply(signature.high, split->parts, &in_part));
    const uint8_t *body = split->bodies + entry->body_at, *stream = body + split->drift_bytes;
    const uint32_t hash = kl_split_hash(signature, entry->salt), bucket = (uint32_t)kl_mulhi(in_part, split->buckets);
    const kl_split_node root =
        kl_split_root(kl_load_32(kl_split_drifts_at(body, bucket)), bucket, entry->stride, entry->keys);
    __builtin_prefetch(stream + kl_split_root_at(root.first) / KL_SPLIT_TICKS / 8);
    const kl_split_node leaf = kl_split_leaf(&split->shapes, stream, root, hash);
    const uint32_t within = leaf.first + kl_split_place_in(leaf, kl_split_word(stream, leaf.at), hash);
    const bool found = !reader->cell.bits ||
                       kl_split_passes(&reader->cell, kl_split_cells(split, entry), within, kl_check_word(signature));
    return kl_answer_if(found, kl_split_number(reader, entry->first + within));
}

// ---- Batches: the keys of a block go down their trees together, a level at a time ----

enum { KL_SPLIT_BLOCK = 128, KL_SPLIT_LANES = 16, KL_SPLIT_USUAL_DEPTH = 6 };

typedef struct kl_split_walks {
    const uint8_t *streams[KL_SPLIT_BLOCK];
    uint32_t hashes[KL_SPLIT_BLOCK], buckets[KL_SPLIT_BLOCK], strides[KL_SPLIT_BLOCK];
    uint32_t at[KL_SPLIT_BLOCK], first[KL_SPLIT_BLOCK], keys[KL_SPLIT_BLOCK]; // the node; at first, the part's keys
    uint32_t words[KL_SPLIT_BLOCK], shapes[KL_SPLIT_BLOCK];                   // what has been loaded for it
} kl_split_walks;

KL_INLINE kl_split_node kl_split_node_of(const kl_split_walks *walks, size_t i) {
    return (kl_split_node){walks->at[i], walks->first[i], walks->keys[i]};
}

KL_INLINE void kl_move_split_walk(kl_split_walks *walks, size_t i, kl_split_node node) {
    walks->at[i] = node.at;
    walks->first[i] = node.first;
    walks->keys[i] = node.keys;
}

KL_INLINE void kl_start_split_walk(kl_split_walks *walks, size_t i, const kl_split_entry *entry, const uint8_t *stream,
                                   uint32_t bucket, kl_signature signature) {
    walks->streams[i] = stream;
    walks->hashes[i] = kl_split_hash(signature, entry->salt);
    walks->buckets[i] = bucket;
    walks->strides[i] = entry->stride;
    walks->keys[i] = entry->keys;
}

// A loop of arithmetic over the walks, in a form that compilers turn into vector instructions. It may run past the
// count, over what an earlier block left there.
#define KL_EACH_SPLIT_WALK(i, count)                                                                                   \
    for (size_t i = 0; (i) < (((count) + KL_SPLIT_LANES - 1) & -(size_t)KL_SPLIT_LANES); (i)++)

// Leaves each key's number within its part in `first`. The loads have loops of their own, which are faster than gather
// instructions.
KL_OUTLINE void kl_finish_split_walks(const kl_split_shapes *shapes, uint64_t drift_bytes,
                                      kl_split_walks *__restrict walks, size_t count) {
    for (size_t i = 0; i < count; i++)
        walks->words[i] = kl_load_32(kl_split_drifts_at(walks->streams[i] - drift_bytes, walks->buckets[i]));
    KL_EACH_SPLIT_WALK(i, count)
    kl_move_split_walk(walks, i, kl_split_root(walks->words[i], walks->buckets[i], walks->strides[i], walks->keys[i]));
    for (unsigned depth = 0; depth < KL_SPLIT_USUAL_DEPTH; depth++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            walks->words[i] = kl_split_word(walks->streams[i], walks->at[i]);
            walks->shapes[i] = shapes->of[walks->keys[i]];
        }
        KL_EACH_SPLIT_WALK(i, count) {
            const kl_split_node node = kl_split_node_of(walks, i);
            kl_move_split_walk(walks, i, kl_split_child(node, walks->shapes[i], walks->words[i], walks->hashes[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (KL_UNLIKELY(walks->keys[i] > KL_SPLIT_LEAF))
            kl_move_split_walk(walks, i,
                               kl_split_leaf(shapes, walks->streams[i], kl_split_node_of(walks, i), walks->hashes[i]));
        walks->words[i] = kl_split_word(walks->streams[i], walks->at[i]);
    }
    KL_EACH_SPLIT_WALK(i, count)
    walks->first[i] += kl_split_place_in(kl_split_node_of(walks, i), walks->words[i], walks->hashes[i]);
}

KL_INLINE void kl_split_find_block(const kl_split_reader *split, kl_query block, kl_split_walks *__restrict walks) {
    const kl_reader base = split->base;
    const kl_split_entry *entries[KL_SPLIT_BLOCK];
    for (size_t i = 0; i < block.count; i++) {
        const kl_signature signature = kl_query_signature(&base, block, i);
        uint64_t in_part;
        const kl_split_entry *entry = kl_split_entry_of(split, kl_multiply(signature.high, split->parts, &in_part));
        const uint8_t *body = split->bodies + entry->body_at;
        const uint32_t bucket = (uint32_t)kl_mulhi(in_part, split->buckets);
        entries[i] = entry;
        kl_start_split_walk(walks, i, entry, body + split->drift_bytes, bucket, signature);
        __builtin_prefetch(kl_split_drifts_at(body, bucket));
        // The bucket's bits are likely to start in one of these lines, and to end in one.
        const uint32_t likely_at = kl_split_root_at(kl_split_expected(bucket, entry->stride));
        __builtin_prefetch(walks->streams[i] + likely_at / KL_SPLIT_TICKS / 8);
        __builtin_prefetch(walks->streams[i] + likely_at / KL_SPLIT_TICKS / 8 + KL_CACHE_LINE);
    }
    kl_finish_split_walks(&split->shapes, split->drift_bytes, walks, block.count);
    for (size_t i = 0; base.cell.bits && i < block.count; i++) {
        walks->streams[i] = kl_split_cells(split, entries[i]);
        __builtin_prefetch(walks->streams[i] + (uint64_t)walks->first[i] * base.cell.bits / 8);
    }
    for (size_t i = 0; i < block.count; i++) {
        const bool found = !base.cell.bits || kl_split_passes(&base.cell, walks->streams[i], walks->first[i],
                                                              kl_check_word(kl_query_signature(&base, block, i)));
        kl_deliver(block, i, kl_answer_if(found, kl_split_number(&base, entries[i]->first + walks->first[i])));
    }
}

KL_INLINE void kl_split_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    (void)variant;
    kl_split_walks walks;
    memset(&walks, 0, sizeof walks);
    for (size_t first = 0; first < query.count; first += KL_SPLIT_BLOCK)
        kl_split_find_block((const kl_split_reader *)reader, kl_query_slice(query, first, KL_SPLIT_BLOCK), &walks);
}

#endif
