// Records: what a build knows of each key. Methods solve them one part at a time.
#ifndef KL_RECORDS_RECORD_H
#define KL_RECORDS_RECORD_H

#include "os/memory.h"
#include "read/cell.h"
#include "read/encoding.h"

// A record is up to four words: the signature's high half, its low half for strings, a value, and a place.
typedef struct kl_shape {
    unsigned words;
    bool wide, has_value, has_place;
} kl_shape;

enum { KL_MOST_RECORD_WORDS = 4 };

KL_INLINE kl_shape kl_make_shape(bool wide, bool has_value, bool has_place) {
    return (kl_shape){1u + wide + has_value + has_place, wide, has_value, has_place};
}

// For resolved options: of the records that a method solves, which have been merged if need be.
static inline kl_shape kl_merged_shape(const keyless_options *options) {
    const bool is_map = options->kind == KEYLESS_MAP;
    const bool is_ordered =
        options->on_duplicate == KEYLESS_DUPLICATE_FIRST || options->on_duplicate == KEYLESS_DUPLICATE_LAST;
    return kl_make_shape(!kl_signs_integers(options->key_type, options->kmer_length), is_map || options->has_exclusions,
                         is_map && is_ordered);
}

// Of the records as they come in. Those that are to be counted have no value yet.
static inline kl_shape kl_record_shape(const keyless_options *options) {
    const kl_shape merged = kl_merged_shape(options);
    return options->counts_records ? kl_make_shape(merged.wide, false, false) : merged;
}

KL_INLINE unsigned kl_value_word(kl_shape shape) { return 1u + shape.wide; }
KL_INLINE unsigned kl_place_word(kl_shape shape) { return shape.words - 1; }

KL_INLINE kl_signature kl_record_signature(const uint64_t *record, kl_shape shape) {
    return (kl_signature){record[0], shape.wide ? record[1] : 0};
}

KL_INLINE uint64_t kl_record_value(const uint64_t *record, kl_shape shape) {
    return shape.has_value ? record[kl_value_word(shape)] : 0;
}

KL_INLINE void kl_copy_record(uint64_t *to, const uint64_t *from, unsigned words) {
    to[0] = from[0];
    if (words > 1) to[1] = from[1];
    if (words > 2) to[2] = from[2];
    if (words > 3) to[3] = from[3];
}

// The records whose signatures start with the bits of `index`, in no particular order. No solution may depend on that
// order. A solver may overwrite them.
typedef struct kl_part {
    uint64_t index;
    uint64_t *records;
    size_t count;
    kl_shape shape;
} kl_part;

// The smallest parts that any method asks for average at most this many keys. Their work areas stay in the cache.
enum { KL_PART_KEYS = 1 << 18 };

// The fewest top bits that cut `keys` into parts that average at most `part_keys`.
KL_INLINE unsigned kl_part_bits(uint64_t keys, uint64_t part_keys) {
    return keys ? kl_bit_width((keys - 1) / part_keys) : 0;
}

// No part of distinct keys exceeds this by chance: the margin is at least 20 standard deviations.
KL_INLINE size_t kl_part_capacity(uint64_t keys, unsigned part_bits) {
    return part_bits ? (keys >> part_bits) + (keys >> part_bits) / 32 + 4096 : keys;
}

#endif
