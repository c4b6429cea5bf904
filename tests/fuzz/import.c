/* An input is a file that BooPHF.h saved. Its keys are the numbers from 0, as many as its header says. */
#include "fuzz.h"

enum { KEY_COUNT_AT = 20, MOST_KEYS = 1 << 12 };

static keyless_status read_keys(void *context, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, context, error);
}

static void check_numbers(const keyless_table *table, size_t count) {
    bool is_taken[MOST_KEYS] = {0};
    REQUIRE(keyless_describe(table)->keys == count, "the table has other keys");
    for (size_t key = 0; key < count; key++) {
        const uint64_t index = keyless_index_u64(table, key);
        REQUIRE(index < count && !is_taken[index], "key %zu has no number of its own", key);
        is_taken[index] = true;
    }
}

static void check_reopened(const keyless_table *table, size_t count) {
    keyless_table *reopened;
    keyless_error error;
    void *bytes = serialize(table);
    use_portable_kernels(true);
    REQUIRE(keyless_view(bytes, keyless_size_bytes(table), 0, &reopened, &error) == KEYLESS_OK, "%s", error.message);
    use_portable_kernels(false);
    check_numbers(reopened, count);
    REQUIRE(check_lookups(reopened) == check_lookups(table), "the reopened table answers otherwise");
    keyless_free(reopened);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t keys[MOST_KEYS];
    keyless_batch batch = {.keys_u64 = keys};
    if (size > KEY_COUNT_AT)
        batch.count = take_number(&(keyless_bytes){data + KEY_COUNT_AT, size - KEY_COUNT_AT}, 8) % MOST_KEYS;
    for (size_t i = 0; i < batch.count; i++) keys[i] = i;

    keyless_table *table;
    keyless_error error;
    const keyless_source source = {.read = read_keys, .context = &batch};
    if (keyless_import_bbhash(data, size, &source, &table, &error) == KEYLESS_OK) {
        check_reopened(table, batch.count);
        keyless_free(table);
    } else {
        REQUIRE(error.status == KEYLESS_ERROR_FORMAT || error.status == KEYLESS_ERROR_ARGUMENT, "%s", error.message);
        require_one_line(error.message);
    }
    return 0;
}

/* Both keys are of last resort. The corpus has files with levels, which need the authors' library. */
void make_seeds(void (*keep)(const void *data, size_t size)) {
    static const struct __attribute__((packed)) {
        double gamma;
        uint32_t levels;
        uint64_t ones, keys;
        uint64_t bits, word_count, words[2], sample_count, sample;
        uint64_t rest_count, rest[2][2];
    } file = {.gamma = 2,
              .levels = 1,
              .keys = 2,
              .bits = 64,
              .word_count = 2,
              .sample_count = 1,
              .rest_count = 2,
              .rest = {{0, 1}, {1, 0}}};
    keep(&file, sizeof file);
}
