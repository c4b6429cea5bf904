// The section "Changes": the keys that updates have added, replaced or removed since the build.
//
// A change keeps its key's whole signature, so no other key is taken for it, and a later update can merge with it. The
// changes are sorted by signature. A Bloom filter of one word per look-up stands before them, so that other keys pay
// one read from the cache.
#ifndef KL_READ_CHANGES_H
#define KL_READ_CHANGES_H

#include "read/batch.h"
#include "read/rows.h"

// It is followed by the filter, by where each word's changes start, by the changes, and by a bit for each value column
// that has nulls among them.
typedef struct kl_changes_head {
    uint64_t count, keys;
    uint64_t base_end;   // where the base's directory of sections started
    uint64_t null_value; // which replaces the base's
    kl_strings strings;  // the new strings or raw rows, whose numbers go on from the base's
    uint8_t base_version, value_type, dtype, reserved;
    // How often a change has been altered or undone. With it the table never returns to earlier bytes, which an old
    // patch would fit.
    uint32_t revisions;
} kl_changes_head;

// A change is its signature, which for an integer is one word; a map's value; and a byte of these flags.
enum { KL_CHANGE_PRESENT = 1, KL_CHANGE_IN_BASE = 2, KL_CHANGE_NULL = 4 };
enum { KL_CHANGES_PER_WORD = 4 };

typedef struct kl_changes {
    kl_changes_head head;
    uint64_t words; // of the filter
    size_t signature_bytes, entry_bytes;
    const uint8_t *filter, *starts, *entries, *null_columns;
    bool moves_null; // the base's null value is now that of a change
} kl_changes;

// Where the arrays start within the section, and where it ends.
typedef struct kl_changes_layout {
    uint64_t starts_at, entries_at, null_columns_at, size;
} kl_changes_layout;

static inline size_t kl_signature_bytes(const keyless_info *info) {
    return kl_signs_integers(info->key_type, info->kmer_length) ? sizeof(uint64_t) : sizeof(kl_signature);
}

// Sets the sizes that follow from the head's count.
static inline kl_changes_layout kl_lay_out_changes(kl_changes *changes, const keyless_info *info) {
    changes->words = changes->head.count / KL_CHANGES_PER_WORD + 1;
    changes->signature_bytes = kl_signature_bytes(info);
    changes->entry_bytes = changes->signature_bytes + (info->kind == KEYLESS_MAP ? sizeof(uint64_t) : 0) + 1;
    kl_changes_layout layout;
    layout.starts_at = sizeof changes->head + changes->words * sizeof(uint64_t);
    layout.entries_at = layout.starts_at + (changes->words + 1) * sizeof(uint32_t);
    layout.null_columns_at = layout.entries_at + changes->head.count * changes->entry_bytes;
    layout.size = layout.null_columns_at + kl_divide_up(info->value_columns, 8);
    return layout;
}

// ---- One key ----

// A key's three bits in its word of the filter. It takes vectors too.
#define KL_CHANGE_BITS(one, high)                                                                                      \
    ((one) << ((high) >> 12 & 63) | (one) << ((high) >> 18 & 63) | (one) << ((high) >> 24 & 63))

KL_INLINE uint64_t kl_change_word(const kl_changes *changes, uint64_t high) {
    return (high >> 32) * changes->words >> 32;
}

KL_INLINE bool kl_may_have_changed(const kl_changes *changes, uint64_t high) {
    return !(KL_CHANGE_BITS((uint64_t)1, high) & ~kl_load_word(changes->filter, kl_change_word(changes, high)));
}

KL_INLINE const uint8_t *kl_change_at(const kl_changes *changes, uint64_t index) {
    return changes->entries + index * changes->entry_bytes;
}

KL_INLINE kl_signature kl_change_signature(const kl_changes *changes, const uint8_t *change) {
    return (kl_signature){kl_load(change), changes->signature_bytes > sizeof(uint64_t) ? kl_load_word(change, 1) : 0};
}

KL_INLINE unsigned kl_change_flags(const kl_changes *changes, const uint8_t *change) {
    return change[changes->entry_bytes - 1];
}

KL_INLINE kl_answer kl_change_answer(const kl_changes *changes, const uint8_t *change) {
    const bool has_value = changes->entry_bytes > changes->signature_bytes + 1;
    return kl_answer_if(kl_change_flags(changes, change) & KL_CHANGE_PRESENT,
                        has_value ? kl_load(change + changes->signature_bytes) : 0);
}

KL_INLINE uint64_t kl_first_change(const kl_changes *changes, uint64_t word) {
    return kl_min(kl_load_32(changes->starts + word * sizeof(uint32_t)), changes->head.count);
}

// NULL if the key has not changed.
KL_RARE const uint8_t *kl_find_change(const kl_changes *changes, kl_signature signature) {
    const uint64_t word = kl_change_word(changes, signature.high);
    for (uint64_t first = kl_first_change(changes, word), end = kl_first_change(changes, word + 1); first < end;) {
        const uint64_t middle = first + (end - first) / 2;
        const int order = kl_compare_signatures(kl_change_signature(changes, kl_change_at(changes, middle)), signature);
        if (!order) return kl_change_at(changes, middle);
        if (order < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

// ---- Batches ----

enum { KL_CHANGE_BLOCK = 256 };

// Each step fetches what the next one reads, for all the keys that have passed the filter.
static inline void kl_answer_suspects(const kl_changes *changes, const kl_reader *reader, kl_query query,
                                      const size_t *suspects, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = kl_change_word(changes, kl_query_signature(reader, query, suspects[i]).high);
        __builtin_prefetch(changes->starts + word * sizeof(uint32_t));
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = kl_change_word(changes, kl_query_signature(reader, query, suspects[i]).high);
        const uint8_t *first = kl_change_at(changes, kl_first_change(changes, word));
        __builtin_prefetch(first);
        __builtin_prefetch(first + KL_CACHE_LINE);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *change = kl_find_change(changes, kl_query_signature(reader, query, suspects[i]));
        if (change) kl_deliver(query, suspects[i], kl_change_answer(changes, change));
    }
}

// Replaces the base's answers for the keys that have changed.
KL_OUTLINE void kl_apply_changes(const kl_changes *changes, const kl_reader *reader, kl_query query) {
    const uint8_t *filter = changes->filter;
    uint64_t words[KL_CHANGE_BLOCK], bits[KL_CHANGE_BLOCK];
    size_t suspects[2 * KL_CHANGE_BLOCK], count = 0;
    for (size_t first = 0; first < query.count; first += KL_CHANGE_BLOCK) {
        const kl_query block = kl_query_slice(query, first, KL_CHANGE_BLOCK);
        for (size_t i = 0; i < block.count; i += KL_LANES) {
            const kl_lanes high = kl_query_some_lanes(reader, block, i).high;
            kl_put_lanes(words + i, kl_multiply_halves(high >> 32, kl_all_lanes(changes->words)) >> 32);
            kl_put_lanes(bits + i, KL_CHANGE_BITS(kl_all_lanes(1), high));
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < block.count; i++) words[i] = kl_load_word(filter, words[i]);
        for (size_t i = 0; i < block.count; i += KL_LANES)
            for (unsigned lanes = kl_lanes_at_most(kl_load_lanes(bits + i) & ~kl_load_lanes(words + i), 0);
                 KL_UNLIKELY(lanes); lanes &= lanes - 1)
                if (i + kl_lowest_one(lanes) < block.count) suspects[count++] = first + i + kl_lowest_one(lanes);
        if (count < KL_AHEAD && first + block.count < query.count) continue;
        kl_answer_suspects(changes, reader, query, suspects, count);
        count = 0;
    }
}

#endif
