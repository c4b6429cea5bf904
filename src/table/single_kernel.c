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
    KL_DEFINE_SINGLE_CALLS(static, name##_##variant, name##_##variant##_u64, name##_##variant##_bytes)

KL_EACH_VARIANT(DEFINE_ENTRIES)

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
    if (table->u64_path == KL_PATH(METHOD, variant)) PICK(name##_##variant, u64);                                      \
    if (table->path == KL_PATH(METHOD, variant) && kl_has_plain_strings(table)) PICK(name##_##variant, bytes);

void KL_KERNEL(kl_pick_single_lookups)(const keyless_table *table, kl_lookups *lookups) {
    PICK(other, u64);
    PICK(other, bytes);
    KL_EACH_VARIANT(PICK_IF_CHOSEN)
}
