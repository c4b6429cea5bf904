// Method `split`: a minimal perfect hash close to the bound of 1.443 bits per key. It follows RecSplit (Esposito,
// Mueller Graf and Vigna, 2020) and Consensus (Lehmann, Sanders, Walzer and Ziegler, 2025).
//
// Keys fall into buckets. A bucket is split in two again and again, down to leaves of up to six keys, which are hashed
// one-to-one. Each node of that tree needs a seed. It owns a fractional number of bits in a stream, a little more than
// the information that it needs, so its position follows from key counts alone. Its seed is its own bits together with
// those of the nodes before it. When none of its own values works, the solver changes an earlier node, which gives this
// one new seeds to try.
#ifndef KL_READ_SPLIT_LAYOUT_H
#define KL_READ_SPLIT_LAYOUT_H

#include "read/parts.h"

enum {
    KL_SPLIT_LEAF = 6,
    KL_SPLIT_BUCKET = 360,       // keys on average, so that most buckets need no more than six splits
    KL_SPLIT_LARGEST_NODE = 511, // which is eight standard deviations more
    KL_SPLIT_SEED_BITS = 25,     // as many as one load of 32 bits gives at any position
    KL_SPLIT_TICKS = 64,         // positions in the stream count in ticks, of which a bit has this many
    KL_SPLIT_GROUP = 64,         // seeds that share the costly half of a key's hash
    KL_SPLIT_DRIFT_BITS = 12,
};

// ---- Nodes ----

// The keys in a node's left child. They fill whole leaves, so that a bucket has at most one smaller leaf.
KL_INLINE uint32_t kl_split_left(uint32_t keys) {
    return (keys + 2 * KL_SPLIT_LEAF - 1) / (2 * KL_SPLIT_LEAF) * KL_SPLIT_LEAF;
}

// The ticks that a node owns. A leaf of m keys needs log2(m^m / m!) bits, and a split into l and r keys needs about
// log2(2 pi l r / m) / 2. The rest is slack, which makes the solver go back less often. Large nodes get more of it,
// because they are few and costly to try.
static inline uint32_t kl_split_ticks(uint32_t keys) {
    static const uint16_t leaves[] = {0, 0, 70, 145, 225, 307, 391};
    if (keys <= KL_SPLIT_LEAF) return leaves[keys];
    const uint32_t left = kl_split_left(keys), spread = 256 * left * (keys - left) / keys;
    const uint32_t whole = kl_bit_width(spread) - 1;
    const uint32_t logarithm = 64 * whole + (spread << 6 >> whole) - 64; // in ticks, with straight lines between powers
    return logarithm * 9 / 16 - 192;
}

// What a look-up needs to know of a node with some number of keys: how many ticks lie between it and its left child,
// then its right child, and the leaves in the left one. A leaf has zeros.
enum { KL_SPLIT_RIGHT_AT = 9, KL_SPLIT_LEAVES_AT = 25 };
typedef struct kl_split_shapes {
    uint32_t of[KL_SPLIT_LARGEST_NODE + 1];
} kl_split_shapes;

KL_INLINE uint32_t kl_split_to_left(uint32_t shape) { return shape & ((1 << KL_SPLIT_RIGHT_AT) - 1); }
KL_INLINE uint32_t kl_split_to_right(uint32_t shape) { return shape >> KL_SPLIT_RIGHT_AT & UINT16_MAX; }
KL_INLINE uint32_t kl_split_left_keys(uint32_t shape) { return (shape >> KL_SPLIT_LEAVES_AT) * KL_SPLIT_LEAF; }

// Fills in the shapes of the nodes that a table of this many keys can have.
static inline void kl_make_split_shapes(kl_split_shapes *shapes, uint64_t table_keys) {
    uint16_t own[KL_SPLIT_LARGEST_NODE + 1], subtree[KL_SPLIT_LARGEST_NODE + 1];
    for (uint32_t keys = 0; keys <= kl_min(table_keys, KL_SPLIT_LARGEST_NODE); keys++) {
        subtree[keys] = own[keys] = (uint16_t)kl_split_ticks(keys);
        shapes->of[keys] = 0;
        if (keys <= KL_SPLIT_LEAF) continue;
        const uint32_t left = kl_split_left(keys), right = keys - left;
        subtree[keys] += subtree[left] + subtree[right];
        shapes->of[keys] = own[left] | (uint32_t)(subtree[left] + own[right]) << KL_SPLIT_RIGHT_AT |
                           left / KL_SPLIT_LEAF << KL_SPLIT_LEAVES_AT;
    }
}

// ---- A key's place in a node, under a seed ----

KL_INLINE uint32_t kl_split_group_salt(uint32_t seed) { return (seed | (KL_SPLIT_GROUP - 1)) * 0x9e3779b9u; }

// An odd number of 16 bits, for each seed of a group. It takes vectors too.
#define KL_SPLIT_FACTOR(number) ((number) * 0x5bd2 ^ 0x9e37)

KL_INLINE uint32_t kl_split_toss(uint32_t hash, uint32_t seed) {
    return (hash * kl_split_group_salt(seed) & 0xffff0000u) * KL_SPLIT_FACTOR(seed % KL_SPLIT_GROUP) >> 16;
}

// In a leaf, this is the key's number. In a split, the key goes left if it is below the left child's number of keys.
KL_INLINE uint32_t kl_split_place(uint32_t hash, uint32_t seed, uint32_t keys) {
    return kl_split_toss(hash, seed) * keys >> 16;
}

// ---- Parts ----

// One per part. Its body is the drifts, the stream and the cells. A drift is the number of keys before a bucket, less
// the expected number.
typedef struct __attribute__((packed, may_alias)) kl_split_entry {
    uint64_t body_at;
    uint64_t first; // the number of keys in the parts before
    uint64_t salt;  // differs from one attempt to the next
    uint32_t keys;
    uint32_t stride; // keys per bucket, times 2^12
} kl_split_entry;

enum {
    KL_SPLIT_MOST_PART_KEYS = 1 << 19,
    KL_SPLIT_STRIDE_BITS = 12,
    KL_SPLIT_NO_DRIFT = 1 << (KL_SPLIT_DRIFT_BITS - 1)
};

KL_INLINE uint32_t kl_split_hash(kl_signature signature, uint64_t salt) {
    return (uint32_t)kl_fold(signature.high ^ signature.low ^ salt, KL_MIX_2);
}

KL_INLINE uint32_t kl_split_expected(uint32_t bucket, uint32_t stride) {
    return bucket * stride >> KL_SPLIT_STRIDE_BITS;
}

// The position of the root of the bucket whose keys end at this number. Its other nodes lie below it, and it owns what
// the bucket above leaves over. A key has 1.486 bits, which is what the nodes of an average bucket take.
KL_INLINE uint32_t kl_split_root_at(uint32_t end) { return end * 6085 / 64; }

KL_INLINE uint64_t kl_split_drift_bytes(uint64_t buckets) { return kl_packed_bytes(buckets + 1, KL_SPLIT_DRIFT_BITS); }
KL_INLINE uint64_t kl_split_stream_bytes(uint32_t keys) { return kl_split_root_at(keys) / KL_SPLIT_TICKS / 8 + 4; }

KL_INLINE uint64_t kl_split_body_bytes(uint64_t buckets, uint32_t keys, unsigned check_bits) {
    return kl_split_drift_bytes(buckets) + kl_split_stream_bytes(keys) + kl_packed_bytes(keys, check_bits);
}

#endif
