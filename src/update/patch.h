// Patches: the changes of one update, for one table. docs/format.md describes their bytes.
#ifndef KL_UPDATE_PATCH_H
#define KL_UPDATE_PATCH_H

#include "construct/builder.h"
#include "table/table.h"

typedef struct kl_change {
    kl_signature key;
    uint64_t value;    // a number, or the size of `bytes`
    const void *bytes; // a string or a raw row, or NULL
    unsigned flags;    // KL_CHANGE_PRESENT and the like
} kl_change;

// In the order of their keys, each of which comes once.
typedef struct kl_change_list {
    kl_change *changes;
    uint64_t count, capacity;
    bool has_signed_values; // which tells what an integer with its top bit set is
} kl_change_list;

bool kl_allocate_changes(kl_job *job, kl_change_list *list, uint64_t capacity);
void kl_free_changes(kl_job *job, kl_change_list *list);

static inline bool kl_has_value(const kl_change *change) {
    return (change->flags & (KL_CHANGE_PRESENT | KL_CHANGE_NULL)) == KL_CHANGE_PRESENT;
}
static inline keyless_bytes kl_bytes_of(const kl_change *change) {
    return (keyless_bytes){change->bytes, change->value};
}

// A builder for the table's keys and values, with the resources of `given`, which may be NULL.
keyless_status kl_new_updater(const keyless_table *table, const keyless_options *given, keyless_source source,
                              keyless_builder **builder, keyless_error *error);

// The patch is in memory from malloc.
bool kl_encode_patch(kl_job *job, const keyless_table *table, const kl_change_list *list, keyless_bytes *patch);

// Refuses a patch that is damaged or for another table. The changes point into it.
bool kl_decode_patch(kl_job *job, const keyless_table *table, keyless_bytes patch, kl_change_list *list);

#endif
