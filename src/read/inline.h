// What only the inline reader has: its choice among the paths, and its ways to open a view.
#ifndef KL_READ_INLINE_H
#define KL_READ_INLINE_H

#include "read/screen.h"
#include "read/values.h"

#include <stdlib.h>

// The commonest variants for this call go into the caller's code, and the others stay behind one call.
#define KL_FIND_IF_INLINED(variant, calls, METHOD, name)                                                               \
    if (KL_HAS_PATH(METHOD, variant) && (calls) & call && KL_LIKELY(path == KL_PATH(METHOD, variant)))                 \
        return kl_##name##_find(&table->reader, signature, variant);

KL_INLINE kl_answer kl_find_u64(const keyless_table *table, uint64_t key, unsigned call) {
    const unsigned path = table->u64_path;
    const kl_signature signature = kl_sign_u64(key, table->reader.salt);
    KL_EACH_VARIANT(KL_FIND_IF_INLINED)
    return path ? kl_find_by_path(table, path, signature) : kl_find_any_word(table, key);
}

KL_INLINE kl_answer kl_find_bytes(const keyless_table *table, const void *key, size_t size, unsigned call) {
    if (KL_SMALL || KL_UNLIKELY(!kl_has_plain_strings(table))) return kl_find_any_string(table, key, size);
    const unsigned path = table->path;
    const kl_signature signature = kl_sign_plain_inline(key, size);
    KL_EACH_VARIANT(KL_FIND_IF_INLINED)
    return kl_find_by_path(table, path, signature);
}

KL_DEFINE_SINGLE_CALLS(KL_INLINE, kl, kl_find_u64, kl_find_bytes)

#define KL_CALL(table, name) kl_##name
#define KL_HOT KL_INLINE
#include "read/calls.h"

KEYLESS_API keyless_status keyless_view_in(keyless_table *storage, const void *buffer, size_t size, unsigned flags,
                                           keyless_error *error) {
    memset(storage, 0, sizeof *storage);
    const keyless_status status =
        kl_open_view(storage, buffer, size, kl_unnamed_table, flags & KEYLESS_NO_VERIFY ? NULL : kl_sum_chunks, error);
    if (status) memset(storage, 0, sizeof *storage); // which calls every key absent
    return status;
}

KEYLESS_API keyless_status keyless_view(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                                        keyless_error *error) {
    keyless_table *storage = (keyless_table *)malloc(sizeof *storage);
    *table = NULL;
    if (!storage) return kl_refuse(error, KEYLESS_ERROR_MEMORY, "out of memory", "", "", "");
    const keyless_status status = keyless_view_in(storage, buffer, size, flags, error);
    if (status) {
        free(storage);
        return status;
    }
    storage->is_allocated = true;
    *table = storage;
    return KEYLESS_OK;
}

KEYLESS_API void keyless_free(keyless_table *table) {
    if (table && table->is_allocated) free(table);
}

#endif
