// The reader's look-ups of one key, compiled for one instruction set. Each path has entries of its own.
#include "read/lookup.h"
#include "table/table.h"

// Only the commonest paths get a copy of the hash of their own.
#define DEFINE_ENTRIES(variant, calls, METHOD, name)                                                                   \
    KL_INLINE kl_answer name##_##variant##_u64(const keyless_table *table, uint64_t key, unsigned call) {              \
        (void)call;                                                                                                    \
        return kl_##name##_find(&table->reader, kl_sign_u64(key, table->reader.salt), variant);                        \
    }                                                                                                                  \
    KL_INLINE kl_answer name##_##variant##_bytes(const keyless_table *table, const void *key, size_t size,             \
                                                 unsigned call) {                                                      \
        return kl_##name##_find(&table->reader,                                                                        \
                                (calls) & call ? kl_sign_plain_inline(key, size) : kl_sign_plain(key, size), variant); \
    }                                                                                                                  \
    static kl_answer name##_##variant##_find(const keyless_table *table, kl_signature signature) {                     \
        return kl_##name##_find(&table->reader, signature, variant);                                                   \
    }                                                                                                                  \
    KL_DEFINE_SINGLE_CALLS(static, name##_##variant, name##_##variant##_u64, name##_##variant##_bytes)

KL_EACH_VARIANT(DEFINE_ENTRIES)

static kl_answer find_nothing(const keyless_table *table, kl_signature signature) {
    (void)table, (void)signature;
    return kl_answer_if(false, 0);
}

KL_INLINE kl_answer find_in_updated(const keyless_table *table, kl_signature signature) {
    KL_FIND_IN_UPDATED(table, signature, kl_table_of(table)->lookups.find_in_base(table, signature));
}

KL_INLINE kl_answer find_updated_word(const keyless_table *table, uint64_t key, unsigned call) {
    (void)call;
    return find_in_updated(table, kl_sign_u64(key, table->reader.salt));
}

KL_INLINE kl_answer find_updated_string(const keyless_table *table, const void *key, size_t size, unsigned call) {
    (void)call;
    return find_in_updated(table, kl_sign_plain_inline(key, size));
}

KL_DEFINE_SINGLE_CALLS(static, updated, find_updated_word, find_updated_string)

// These serve the tables that no entry above does.
KL_INLINE kl_answer find_any_word(const keyless_table *table, uint64_t key, unsigned call) {
    (void)call;
    return kl_find_any_word(table, key);
}

KL_INLINE kl_answer find_any_string(const keyless_table *table, const void *key, size_t size, unsigned call) {
    (void)call;
    return kl_find_any_string(table, key, size);
}

KL_DEFINE_SINGLE_CALLS(static, other, find_any_word, find_any_string)

#define PICK(prefix, keys)                                                                                             \
    lookups->index_##keys = prefix##_index_##keys, lookups->contains_##keys = prefix##_contains_##keys,                \
    lookups->get_##keys = prefix##_get_##keys

#define PICK_IF_CHOSEN(variant, calls, METHOD, name)                                                                   \
    if (table->base_path == KL_PATH(METHOD, variant)) lookups->find_in_base = name##_##variant##_find;                 \
    if (table->u64_path == KL_PATH(METHOD, variant)) PICK(name##_##variant, u64);                                      \
    if (table->path == KL_PATH(METHOD, variant) && kl_has_plain_strings(table)) PICK(name##_##variant, bytes);

void KL_KERNEL(kl_pick_single_lookups)(const keyless_table *table, kl_lookups *lookups) {
    PICK(other, u64);
    PICK(other, bytes);
    lookups->find_in_base = find_nothing;
    if (table->u64_path == KL_UPDATED_PATH) PICK(updated, u64);
    if (table->path == KL_UPDATED_PATH && kl_has_plain_strings(table)) PICK(updated, bytes);
    KL_EACH_VARIANT(PICK_IF_CHOSEN)
}
