// Look-ups in an `entropy`; see entropy.h.
#include "methods/entropy_probe.h"

KL_INLINE const kl_entropy_reader *as_entropy(const kl_reader *reader) { return (const kl_entropy_reader *)reader; }

// A key on its way down the tree. Each step reads one ribbon.
typedef struct walk {
    kl_signature signature, own;
    const uint8_t *entry, *start;
    kl_entropy_node node; // with no filter bits once the key has passed the filter
    kl_ribbon ribbon;
} walk;

KL_INLINE unsigned bits_wanted(const walk *key) {
    return key->node.filter_bits ? key->node.filter_bits : key->node.width;
}

// Returns false once there is nothing more to read.
KL_INLINE bool go_to(const kl_entropy_reader *entropy, walk *key, size_t node) {
    memcpy(&key->node, entropy->nodes + node * sizeof key->node, sizeof key->node);
    return bits_wanted(key) != 0;
}

KL_INLINE bool begin(const kl_entropy_reader *entropy, walk *key, kl_signature signature) {
    key->signature.high = signature.high;
    key->signature.low = signature.low;
    key->entry = entropy->directory + kl_mulhi(signature.high, entropy->parts) * entropy->entry_bytes;
    return go_to(entropy, key, 0);
}

KL_INLINE void find_ribbon(const kl_entropy_reader *entropy, walk *key) {
    kl_entropy_ribbon ribbon;
    memcpy(&ribbon, key->entry + sizeof(uint64_t) + key->node.ribbon * sizeof ribbon, sizeof ribbon);
    key->own = kl_entropy_signature(key->signature, key->node.ribbon);
    key->ribbon = kl_view_entropy_ribbon(entropy->bodies + kl_load(key->entry), ribbon);
}

KL_INLINE void find_start(walk *key) {
    key->start = KL_LIKELY(key->ribbon.segments) ? kl_entropy_start(&key->ribbon, bits_wanted(key), key->own) : NULL;
}

// An empty filter holds no key, and an empty decision is 0.
KL_INLINE bool take_step(const kl_entropy_reader *entropy, walk *key) {
    kl_entropy_node *node = &key->node;
    const uint64_t bits =
        KL_LIKELY(key->start) ? kl_entropy_read(key->start, bits_wanted(key), key->own) : node->filter_bits;
    if (!node->first_child) {
        node->value += bits;
        return false;
    }
    if (!node->filter_bits) return go_to(entropy, key, node->first_child + bits);
    if (bits || !node->width) return go_to(entropy, key, (size_t)node->first_child + !bits);
    node->filter_bits = 0;
    node->ribbon++;
    return true;
}

KL_INLINE kl_answer answer_of(const walk *key) { return kl_answer_if(!key->node.is_absent, key->node.value); }

static kl_answer answer(const kl_reader *reader, kl_signature signature) {
    walk key;
    for (bool more = begin(as_entropy(reader), &key, signature); more; more = take_step(as_entropy(reader), &key)) {
        find_ribbon(as_entropy(reader), &key);
        find_start(&key);
    }
    return answer_of(&key);
}

// A block of keys takes each step together, in three rounds, so that the cache misses of each overlap.
static void many(const kl_reader *reader, kl_query query) {
    enum { BLOCK = 128 };
    const kl_entropy_reader entropy = *as_entropy(reader);
    walk keys[BLOCK], *walking[BLOCK];
    for (size_t first = 0; first < query.count; first += BLOCK) {
        const kl_query block = kl_query_slice(query, first, BLOCK);
        size_t left = 0;
        for (size_t i = 0; i < block.count; i++) {
            walking[left] = &keys[i];
            left += begin(&entropy, &keys[i], kl_query_signature(reader, block, i));
        }
        for (size_t count; (count = left);) {
            for (size_t i = 0; i < count; i++) {
                walk *key = walking[i];
                find_ribbon(&entropy, key);
                __builtin_prefetch(key->ribbon.directory +
                                   kl_mulhi(key->own.high, key->ribbon.segments) * KL_ENTROPY_ENTRY_BYTES);
            }
            for (size_t i = 0; i < count; i++) {
                find_start(walking[i]);
                if (!walking[i]->start) continue;
                __builtin_prefetch(walking[i]->start);
                __builtin_prefetch(walking[i]->start + KL_RIBBON_SPAN * kl_ribbon_group_bytes(bits_wanted(walking[i])));
            }
            left = 0;
            for (size_t i = 0; i < count; i++) {
                walking[left] = walking[i];
                left += take_step(&entropy, walking[i]);
            }
        }
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, answer_of(&keys[i]));
    }
}

KL_DEFINE_LOOKUPS(kl_entropy_lookups, answer, many);
