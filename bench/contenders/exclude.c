#include "exclude.h"

#include "../scale/range.h"
#include "system.h"

typedef struct universe {
    const bench_keys *keys;
    const bench_settings *settings;
    keyless_builder *builder;
} universe;

/* Adds the members among the keys with these numbers as one batch, and the rest as another. */
static bool add_keys(void *context, const uint64_t *numbers, size_t count, uint64_t first) {
    const universe *all = context;
    /* The members fill it from the front, and the rest from the back. */
    uint64_t sorted[SCALE_BATCH_KEYS];
    size_t members = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[members] = sorted[count - 1 - (i - members)] = all->keys->integers[numbers[i]];
        members += all->settings->values[numbers[i]] != 0;
    }
    keyless_batch batch = {.count = members, .keys_u64 = sorted, .has_first_place = true, .first_place = first};
    if (keyless_builder_add(all->builder, &batch, NULL)) return false;
    batch.count = count - members;
    batch.keys_u64 += members;
    batch.first_place += members;
    batch.is_excluded = true;
    return keyless_builder_add(all->builder, &batch, NULL) == KEYLESS_OK;
}

static keyless_status read_keys(void *context, keyless_builder *builder, keyless_error *error) {
    universe *all = context;
    all->builder = builder;
    const scale_settings numbers = {.count = all->keys->count, .stride = 1, .threads = all->settings->threads};
    scale_visit_keys(&numbers, add_keys, all);
    /* An empty batch fetches the failure of any thread. */
    return keyless_builder_add(builder, &(keyless_batch){0}, error);
}

void *bench_build_excluding(const bench_keys *keys, const bench_settings *settings) {
    const keyless_options options = {
        .size = sizeof options,
        .kind = KEYLESS_FILTER,
        .key_type = KEYLESS_KEY_INT,
        .threads = (unsigned)settings->threads,
        .fp_rate = 1,
        .has_exclusions = true,
    };
    universe all = {.keys = keys, .settings = settings};
    const keyless_source source = {read_keys, &all, true, keys->count};
    keyless_table *table = NULL;
    keyless_error error;
    if (keyless_build(&options, &source, &(keyless_output){.table = &table}, &error)) bench_fail("%s", error.message);
    return table;
}
