#include "updates.h"

keyless_status try_update(const keyless_table *table, const keyless_options *options, const records *changes,
                          keyless_output *output, keyless_error *error) {
    const keyless_source source = source_of(&(feed){.set = changes, .batch_size = 50, .threads = 2}, false);
    return keyless_update(table, options, &source, output, error);
}

keyless_table *update(const keyless_table *table, const records *changes) {
    keyless_table *updated = NULL;
    ASSERT_OK(try_update(table, NULL, changes, &(keyless_output){.table = &updated}, &error));
    return updated;
}

keyless_bytes make_patch(const keyless_table *table, const records *changes) {
    const keyless_source source = source_of(&(feed){.set = changes}, false);
    keyless_bytes patch;
    ASSERT_OK(keyless_make_patch(table, NULL, &source, &patch, &error));
    return patch;
}

records keys_of(const records *set) { return (records){set->count, set->keys_u64, .keys_bytes = set->keys_bytes}; }
