#include "queries.h"

#include <inttypes.h>

bool answers_every_key(const queries *self) {
    const keyless_info *info = self->table->info;
    const bool has_no_check = info->kind == KEYLESS_MPHF && !info->check_bits && info->keys;
    return has_no_check && !self->table->has_encoded_keys && are_plain_items(&self->keys);
}

static void locate_malformed(const queries *self, size_t position, keyless_error *error) {
    const size_t used = strlen(error->message);
    (void)snprintf(error->message + used, sizeof error->message - used,
                   " (position %" PRIu64 "); correct it, or pass strict=False to call it absent",
                   self->first_position + position);
}

// A malformed key is absent, so only the keys from the first absent one on need this check. A joined key is plain text
// to the library, so with a weak check it may be found.
static void check_queries(const queries *self, const void *keys, size_t at, size_t count, const bool *found,
                          keyless_error *error) {
    const item_run *run = self->keys.runs[0];
    const bool *absent = self->table->has_joined_keys ? found : memchr(found, false, count);
    for (size_t i = absent ? (size_t)(absent - found) : count; i < count; i++) {
        keyless_error flaw;
        i += is_string(run->wanted) ? check_strings(self->table, (const keyless_bytes *)keys + i, count - i, &flaw)
                                    : check_packed_kmers(self->table, (const uint64_t *)keys + i, count - i, &flaw);
        if (i == count || (run->is_null && run->is_null[at + i])) continue;
        *error = flaw;
        locate_malformed(self, at + i, error);
        return;
    }
}

static void look_up_plain(const queries *self, size_t at, size_t count, block *room, uint64_t *values, bool *found,
                          keyless_error *error) {
    const keyless_table *handle = self->table->handle;
    const item_run *run = self->keys.runs[0];
    const void *keys = read_block(run, at, count, room, error);
    if (!keys) return;
    if (is_string(run->wanted))
        values ? keyless_get_many_bytes(handle, keys, count, values, found)
               : keyless_contains_many_bytes(handle, keys, count, found);
    else
        values ? keyless_get_many_u64(handle, keys, count, values, found)
               : keyless_contains_many_u64(handle, keys, count, found);
    const bool *restrict nulls = run->is_null;
    for (size_t i = 0; nulls && i < count; i++) found[i] &= !nulls[at + i];
    const bool can_be_malformed = is_string(run->wanted) ? self->table->has_encoded_keys || self->table->has_joined_keys
                                                         : self->table->takes_packed_kmers;
    if (self->is_strict && can_be_malformed) check_queries(self, keys, at, count, found, error);
}

void look_up_keys(const queries *self, size_t at, size_t count, query_blocks *room, uint64_t *values, bool *found,
                  keyless_error *error) {
    if (self->keys.runs[0]->wanted != ITEM_TYPED) {
        look_up_plain(self, at, count, room->columns, values, found, error);
        return;
    }
    keyless_array arrays[KEYLESS_MOST_KEY_COLUMNS];
    uint64_t unused[BLOCK];
    if (!read_arrays(&self->keys, at, count, room->columns, arrays, error)) return;
    look_up_arrays(self->table, arrays, self->keys.count, count, values ? values : unused, found, self->is_strict,
                   error);
    if (error->status == KEYLESS_ERROR_KEY) locate_malformed(self, at + error->places[0], error);
}
