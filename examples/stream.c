/* Numbers a stream of integers with a minimal perfect hash, without holding them, and looks some up in a batch. */
#include <inttypes.h>
#include <stdio.h>

#include <keyless.h>

enum { BATCH = 1000, BATCHES = 1000 };

static void next_keys(uint64_t batch_number, uint64_t keys[BATCH]) {
    for (uint64_t i = 0; i < BATCH; i++) keys[i] = 100 * (batch_number * BATCH + i);
}

static keyless_status build(keyless_table **table, keyless_error *error) {
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_MPHF, .key_type = KEYLESS_KEY_INT};
    keyless_builder *builder;
    keyless_status status = keyless_builder_new(&options, &builder, error);
    if (status != KEYLESS_OK) return status;

    for (uint64_t number = 0; number < BATCHES && status == KEYLESS_OK; number++) {
        uint64_t keys[BATCH];
        next_keys(number, keys);
        status = keyless_builder_add(builder, &(keyless_batch){.count = BATCH, .keys_u64 = keys}, error);
    }
    if (status == KEYLESS_OK) status = keyless_builder_finish(builder, &(keyless_output){.table = table}, error);
    keyless_builder_free(builder);
    return status;
}

int main(void) {
    keyless_table *table;
    keyless_error error;
    if (build(&table, &error) != KEYLESS_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%" PRIu64 " keys in %zu bytes\n", keyless_describe(table)->keys, keyless_size_bytes(table));

    uint64_t keys[BATCH], indexes[BATCH];
    next_keys(0, keys);
    keyless_index_many_u64(table, keys, BATCH, indexes);
    for (int i = 0; i < 3; i++) printf("%" PRIu64 " has the number %" PRIu64 "\n", keys[i], indexes[i]);
    keyless_free(table);
    return 0;
}
