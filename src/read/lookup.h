// Look-ups in a table of any method: they turn keys into signatures, and follow the table's path.
#ifndef KL_READ_LOOKUP_H
#define KL_READ_LOOKUP_H

#include "read/view.h"

// The library points this at a copy that is compiled with other flags.
#ifndef KL_SIGN_STRINGS
#define KL_SIGN_STRINGS kl_sign_strings
#endif

// ---- One key ----

#define KL_CASE_FIND(variant, calls, METHOD, name)                                                                     \
    case KL_PATH(METHOD, variant):                                                                                     \
        if (KL_HAS_PATH(METHOD, variant)) return kl_##name##_find(&table->reader, signature, variant);                 \
        break;

KL_RARE kl_answer kl_find_in_base(const keyless_table *table, unsigned path, kl_signature signature) {
    // A small build has only the general variant, and the table may come from a file that was compiled with them all.
    if (KL_SMALL) path -= path % KL_MOST_VARIANTS;
    switch (path) {
        KL_EACH_VARIANT(KL_CASE_FIND)
    default: break;
    }
    if (path) __builtin_trap(); // another file opened the table, with a method that this one leaves out
    return kl_answer_if(false, 0);
}

// An updated table's answer, where the base's comes from `find_in_base`.
#define KL_FIND_IN_UPDATED(table, signature, find_in_base)                                                             \
    const kl_changes *changes = &(table)->changes;                                                                     \
    const uint8_t *change =                                                                                            \
        KL_UNLIKELY(kl_may_have_changed(changes, (signature).high)) ? kl_find_change(changes, signature) : NULL;       \
    if (KL_UNLIKELY(change)) return kl_change_answer(changes, change);                                                 \
    return KL_UNLIKELY(changes->moves_null) ? kl_move_null(table, find_in_base) : (find_in_base)

KL_INLINE kl_answer kl_move_null(const keyless_table *table, kl_answer answer) {
    if (answer.found && answer.value == table->columns_head.null_value) answer.value = table->changes.head.null_value;
    return answer;
}

KL_RARE kl_answer kl_find_in_updated(const keyless_table *table, kl_signature signature) {
    KL_FIND_IN_UPDATED(table, signature, kl_find_in_base(table, table->base_path, signature));
}

KL_INLINE kl_answer kl_find_by_path(const keyless_table *table, unsigned path, kl_signature signature) {
    return path == KL_UPDATED_PATH ? kl_find_in_updated(table, signature) : kl_find_in_base(table, path, signature);
}

// Returns false if the key cannot be one of this table's.
KL_INLINE bool kl_sign_key(const keyless_table *table, keyless_bytes key, kl_signature *signature) {
    if (table->info.key_type > KEYLESS_KEY_BYTES)
        return kl_sign_encoded(&table->info, table->reader.salt, key, signature);
    *signature = kl_sign_bytes(key.data, key.size, table->info.seed);
    return true;
}

// For a string of any key type, under any seed.
KL_RARE kl_answer kl_find_any_string(const keyless_table *table, const void *key, size_t size) {
    kl_signature signature;
    return kl_sign_key(table, (keyless_bytes){key, size}, &signature) ? kl_find_by_path(table, table->path, signature)
                                                                      : kl_answer_if(false, 0);
}

KL_INLINE bool kl_takes_packed_kmers(const keyless_table *table) {
    return table->info.key_type == KEYLESS_KEY_KMER && table->info.kmer_length <= KL_LONGEST_INTEGER_KMER;
}

// As kl_sign_key, for an integer or a packed k-mer.
KL_INLINE bool kl_sign_word(const keyless_table *table, uint64_t key, kl_signature *signature) {
    const unsigned k = table->info.kmer_length;
    const bool is_kmer = kl_takes_packed_kmers(table);
    *signature = kl_sign_u64(is_kmer ? kl_canonical_kmer(key, k) : key, table->reader.salt);
    return is_kmer ? key <= kl_low_mask(2 * k) : table->info.key_type == KEYLESS_KEY_INT;
}

KL_RARE kl_answer kl_find_any_word(const keyless_table *table, uint64_t key) {
    kl_signature signature;
    const bool is_valid = kl_sign_word(table, key, &signature);
    return kl_find_by_path(table, is_valid ? table->path : 0, signature);
}

// Whether strings are signed as they are and under seed 0, for which the compiler folds the hash's constants.
KL_INLINE bool kl_has_plain_strings(const keyless_table *table) {
    return table->info.key_type <= KEYLESS_KEY_BYTES && !table->info.seed;
}

KL_INLINE bool kl_give_value(kl_answer answer, uint64_t *value) {
    *value = answer.value;
    return answer.found;
}

// Defines the six calls for one key, as PREFIX_index_u64 and so on. The two functions take the key and then the call.
// NOLINTBEGIN(bugprone-macro-parentheses): `storage` is a keyword
#define KL_DEFINE_SINGLE_CALLS(storage, prefix, find_u64, find_bytes)                                                  \
    storage uint64_t prefix##_index_u64(const keyless_table *table, uint64_t key) {                                    \
        return find_u64(table, key, KL_IN_INDEX).value;                                                                \
    }                                                                                                                  \
    storage bool prefix##_contains_u64(const keyless_table *table, uint64_t key) {                                     \
        return find_u64(table, key, KL_IN_CONTAINS).found;                                                             \
    }                                                                                                                  \
    storage bool prefix##_get_u64(const keyless_table *table, uint64_t key, uint64_t *value) {                         \
        return kl_give_value(find_u64(table, key, KL_IN_GET), value);                                                  \
    }                                                                                                                  \
    storage uint64_t prefix##_index_bytes(const keyless_table *table, const void *key, size_t size) {                  \
        return find_bytes(table, key, size, KL_IN_INDEX).value;                                                        \
    }                                                                                                                  \
    storage bool prefix##_contains_bytes(const keyless_table *table, const void *key, size_t size) {                   \
        return find_bytes(table, key, size, KL_IN_CONTAINS).found;                                                     \
    }                                                                                                                  \
    storage bool prefix##_get_bytes(const keyless_table *table, const void *key, size_t size, uint64_t *value) {       \
        return kl_give_value(find_bytes(table, key, size, KL_IN_GET), value);                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

// ---- Batches ----

#define KL_DEFINE_FIND_MANY(variant, calls, METHOD, name)                                                              \
    KL_OUTLINE void kl_##name##_many_##variant(const kl_reader *reader, kl_query query) {                              \
        if (!KL_SMALL && KL_READS(METHOD)) kl_##name##_find_many(reader, query, variant);                              \
    }
KL_EACH_VARIANT(KL_DEFINE_FIND_MANY)

#define KL_CASE_FIND_MANY(variant, calls, METHOD, name)                                                                \
    case KL_PATH(METHOD, variant):                                                                                     \
        if (!KL_READS(METHOD)) break;                                                                                  \
        kl_##name##_many_##variant(&table->reader, query);                                                             \
        return;

static inline void kl_find_many_in_base(const keyless_table *table, unsigned path, kl_query query) {
    switch (KL_SMALL ? 0 : path) {
        KL_EACH_VARIANT(KL_CASE_FIND_MANY)
    default: break;
    }
    for (size_t i = 0; i < query.count; i++)
        kl_deliver(query, i, kl_find_by_path(table, path, kl_query_signature(&table->reader, query, i)));
}

// For answers that take the place of their keys, or whose nulls must move.
KL_OUTLINE void kl_find_many_in_blocks(const keyless_table *table, kl_query query) {
    uint64_t values[KL_CHANGE_BLOCK];
    bool found[KL_CHANGE_BLOCK];
    for (size_t first = 0; first < query.count; first += KL_CHANGE_BLOCK) {
        const kl_query block = kl_query_slice(query, first, KL_CHANGE_BLOCK);
        const kl_query aside = {block.keys, block.is_signed, block.count, values, found};
        kl_find_many_in_base(table, table->base_path, aside);
        for (size_t i = 0; table->changes.moves_null && i < block.count; i++)
            values[i] = kl_move_null(table, (kl_answer){values[i], found[i]}).value;
        kl_apply_changes(&table->changes, &table->reader, aside);
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, (kl_answer){values[i], found[i]});
    }
}

static inline void kl_find_many(const keyless_table *table, unsigned path, kl_query query) {
    if (KL_SMALL || path != KL_UPDATED_PATH) {
        kl_find_many_in_base(table, path, query);
    } else if (query.values == query.keys || table->changes.moves_null) {
        kl_find_many_in_blocks(table, query);
    } else {
        kl_find_many_in_base(table, table->base_path, query);
        kl_apply_changes(&table->changes, &table->reader, query);
    }
}

// NOLINTBEGIN(readability-non-const-parameter): the answers are written through a query
// The letters that each hex key or k-mer must have, or 0.
KL_INLINE unsigned kl_key_length(const keyless_table *table) {
    return table->info.kmer_length + table->info.hex_digits;
}

// A block of keys, ready to be looked up.
typedef struct kl_signed_block {
    size_t count, malformed;
    bool is_valid[KL_SIGN_BLOCK];      // set only for hex keys and k-mers
    uint64_t words[2 * KL_SIGN_BLOCK]; // integer keys, or signatures
} kl_signed_block;

// Hex keys and k-mers come as an array of keyless_bytes, as the windows of a sequence, or as an array of packed k-mers.
typedef enum kl_key_source { KL_FROM_STRINGS, KL_FROM_WINDOWS, KL_FROM_PACKED } kl_key_source;

// Decodes the first of n keys. The bytes in between take much stack, which is free again before
// the look-up needs it.
KL_OUTLINE void kl_decode_block(const keyless_table *table, kl_key_source source, const void *keys, size_t n,
                                kl_signed_block *decoded) {
    kl_key_block block;
    if (source == KL_FROM_STRINGS)
        kl_read_keys(table->info.key_type, kl_key_length(table), (const keyless_bytes *)keys, n, &block);
    else if (source == KL_FROM_WINDOWS)
        kl_read_windows(kl_key_length(table), (const uint8_t *)keys, n, &block);
    else
        kl_read_packed_kmers(kl_key_length(table), (const uint64_t *)keys, n, &block);
    decoded->count = block.count;
    decoded->malformed = block.malformed;
    memcpy(decoded->is_valid, block.is_valid, block.count);
    if (kl_signs_integers(table->info.key_type, table->info.kmer_length))
        memcpy(decoded->words, block.words, block.count * sizeof *block.words);
    else
        KL_SIGN_STRINGS(block.strings, block.count, table->info.seed, table->reader.first_read, decoded->words);
}

// The answers go to the arrays from item `first` on.
static inline void kl_find_block(const keyless_table *table, const kl_signed_block *block, size_t first,
                                 uint64_t *values, bool *found) {
    const bool is_signed = !kl_signs_integers(table->info.key_type, table->info.kmer_length);
    const kl_query query = {block->words, is_signed, block->count, values ? values + first : NULL,
                            found ? found + first : NULL};
    kl_find_many(table, table->path, query);
    for (size_t i = 0; block->malformed && i < block->count; i++)
        if (!block->is_valid[i]) kl_deliver(query, i, kl_answer_if(false, 0));
}

KL_OUTLINE void kl_find_packed_kmers(const keyless_table *table, kl_query query) {
    kl_signed_block block;
    for (size_t first = 0; first < query.count; first += block.count) {
        kl_decode_block(table, KL_FROM_PACKED, query.keys + first, query.count - first, &block);
        kl_find_block(table, &block, first, query.values, query.found);
    }
}

static inline void kl_get_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values,
                                   bool *found) {
    const kl_query query = {keys, false, n, values, found};
    if (!kl_takes_packed_kmers(table)) {
        if (n) kl_find_many(table, table->u64_path, query);
    } else if (KL_SMALL) {
        for (size_t i = 0; i < n; i++) kl_deliver(query, i, kl_find_any_word(table, keys[i]));
    } else {
        kl_find_packed_kmers(table, query);
    }
}

static inline void kl_get_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n, uint64_t *values,
                                     bool *found) {
    if (KL_SMALL || table->info.key_type == KEYLESS_KEY_INT) {
        for (size_t i = 0; i < n; i++)
            kl_deliver((kl_query){NULL, true, n, values, found}, i,
                       kl_find_any_string(table, keys[i].data, keys[i].size));
        return;
    }
    kl_signed_block block;
    block.malformed = 0;
    for (size_t first = 0; first < n; first += block.count) {
        block.count = kl_min(n - first, KL_SIGN_BLOCK);
        if (kl_is_encoded(table->info.key_type))
            kl_decode_block(table, KL_FROM_STRINGS, keys + first, n - first, &block);
        else
            KL_SIGN_STRINGS(keys + first, n - first, table->info.seed, table->reader.first_read, block.words);
        kl_find_block(table, &block, first, values, found);
    }
}

static inline size_t kl_get_kmers(const keyless_table *table, const void *sequence, size_t size, uint64_t *values,
                                  bool *found, bool *is_kmer) {
    const uint8_t *letters = (const uint8_t *)sequence;
    const unsigned k = table->info.kmer_length;
    const size_t windows = k ? kl_count_windows(size, k) : 0;
    for (size_t i = 0; KL_SMALL && i < windows; i++) {
        kl_signature signature = {0, 0};
        const bool is_valid = kl_sign_key(table, (keyless_bytes){letters + i, k}, &signature);
        kl_deliver((kl_query){NULL, true, windows, values, found}, i,
                   kl_find_by_path(table, is_valid ? table->path : 0, signature));
        if (is_kmer) is_kmer[i] = is_valid;
    }
    kl_signed_block block;
    for (size_t first = 0; !KL_SMALL && first < windows; first += block.count) {
        kl_decode_block(table, KL_FROM_WINDOWS, letters + first, windows - first, &block);
        kl_find_block(table, &block, first, values, found);
        if (is_kmer) memcpy(is_kmer + first, block.is_valid, block.count);
    }
    return windows;
}
// NOLINTEND(readability-non-const-parameter)

#endif
