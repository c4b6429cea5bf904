/* Sums read a part twice, and without scratch files that may be two reads of the source. */
#include "support/cases.h"

enum { BATCH = 4096, BATCHES = 400 }; /* more records than the least budget holds */

typedef struct fickle_source {
    unsigned reads, changes_at;
} fickle_source;

/* One key over and over, and another in its place at one read. */
static keyless_status read_one_key(void *context, keyless_builder *builder, keyless_error *error) {
    fickle_source *source = context;
    static uint64_t keys[BATCH], ones[BATCH];
    const uint64_t key = ++source->reads == source->changes_at ? 8 : 7;
    for (size_t i = 0; i < BATCH; i++) {
        keys[i] = key;
        ones[i] = 1;
    }
    const keyless_batch batch = {.count = BATCH, .keys_u64 = keys, .values_u64 = ones};
    keyless_status status = KEYLESS_OK;
    for (size_t i = 0; i < BATCHES && status == KEYLESS_OK; i++) status = keyless_builder_add(builder, &batch, error);
    return status;
}

static keyless_status build_sum(fickle_source *context, keyless_table **table) {
    const keyless_options options = {.size = sizeof options,
                                     .kind = KEYLESS_MAP,
                                     .key_type = KEYLESS_KEY_INT,
                                     .on_duplicate = KEYLESS_DUPLICATE_SUM,
                                     .threads = 1,
                                     .memory = 24 << 20,
                                     .no_spill = true};
    const keyless_source source = {.read = read_one_key, .context = context, .repeatable = true};
    return keyless_build(&options, &source, &(keyless_output){.table = table}, NULL);
}

static void a_key_that_changes_before_the_summing_read_is_an_error(void **state) {
    (void)state;
    keyless_table *table;
    uint64_t sum;
    fickle_source steady = {0};
    assert_int_equal(build_sum(&steady, &table), KEYLESS_OK);
    assert_true(keyless_get_u64(table, 7, &sum));
    assert_int_equal(sum, (uint64_t)BATCH * BATCHES);
    keyless_free(table);
    assert_true(steady.reads > 2);
    assert_int_equal(build_sum(&(fickle_source){.changes_at = steady.reads}, &table), KEYLESS_ERROR_IO);
}

int main(int argc, char **argv) {
    static const promise promises[] = {PROMISE(a_key_that_changes_before_the_summing_read_is_an_error, ONCE)};
    return check_promises(promises, COUNT(promises), argc, argv);
}
