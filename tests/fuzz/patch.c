/* An input's first byte picks a table, and the rest is a patch. The patch's target and checksum are repaired, so that
 * only the checks of its content can refuse it. */
#include "read/format.h"
#include "seeds.h"

enum { KINDS = 7, TABLES = 2 * KINDS, KEYS = 70, TARGET_AT = 16, HEAD_BYTES = 48 };

static keyless_table *build_kind(unsigned number) {
    static const keyless_options shapes[] = {
        {.kind = KEYLESS_FILTER, .key_type = KEYLESS_KEY_INT, .method = KEYLESS_METHOD_RIBBON, .fp_rate = 0.25},
        {.kind = KEYLESS_MAP, .key_type = KEYLESS_KEY_TEXT, .value_type = KEYLESS_VALUE_UINT, .is_mutable = true},
        {.kind = KEYLESS_MAP, .key_type = KEYLESS_KEY_HEX, .value_type = KEYLESS_VALUE_TEXT, .fp_rate = 1},
    };
    static const keyless_column columns[] = {
        {.name = "count", .dtype = KEYLESS_DTYPE_INT16},
        {.name = "city", .dtype = KEYLESS_DTYPE_TEXT},
        {.name = "day", .dtype = KEYLESS_DTYPE_DATE},
        {.name = "vector", .dtype = KEYLESS_DTYPE_UINT16, .length = 3},
    };
    if (number == KINDS - 1) return build_column_seed(2, columns, COUNT(columns));
    if (number >= COUNT(shapes)) return build_column_seed(1, &columns[number - COUNT(shapes)], 1);
    keyless_options options = shapes[number];
    options.size = sizeof options;
    options.threads = 1;
    return build_seed(&options, KEYS);
}

/* Each kind as it was built, and then each with earlier changes. They last as long as the process. */
static const keyless_table *table_number(unsigned number) {
    static keyless_table *tables[TABLES];
    if (!tables[number])
        tables[number] = number < KINDS ? build_kind(number) : update_seed(table_number(number - KINDS));
    return tables[number];
}

static void repair(uint8_t *patch, size_t size, const keyless_table *table) {
    if (size < HEAD_BYTES + sizeof(uint64_t)) return;
    uint8_t *file = serialize(table);
    const size_t file_size = keyless_size_bytes(table), checked = size - sizeof(uint64_t);
    kl_put(patch + TARGET_AT, file_size);
    memcpy(patch + TARGET_AT + sizeof(uint64_t), file + file_size - KL_TRAILER_BYTES, KL_TRAILER_BYTES);
    kl_put(patch + checked, XXH3_64bits(patch, checked));
    free(file);
}

/* Whatever a patch makes must open again, with the same answers from either set of kernels. */
static void check_result(const keyless_table *updated) {
    void *file = serialize(updated);
    keyless_table *opened;
    keyless_error error;
    use_portable_kernels(true);
    REQUIRE(!keyless_view(file, keyless_size_bytes(updated), 0, &opened, &error), "%s", error.message);
    use_portable_kernels(false);
    REQUIRE(check_lookups(opened) == check_lookups(updated), "the kernels disagree");
    keyless_free(opened);
    free(file);
}

/* Returns whether the patch was applied. */
static bool apply(keyless_bytes input) {
    const keyless_table *table = table_number(take_choice(&input, TABLES));
    uint8_t *patch = duplicate(input.data, input.size);
    repair(patch, input.size, table);
    const keyless_options options = {.size = sizeof options, .threads = 1};
    keyless_table *updated;
    keyless_error error;
    const keyless_status status = keyless_apply_patch(table, &options, (keyless_bytes){patch, input.size},
                                                      &(keyless_output){.table = &updated}, &error);
    free(patch);
    if (status != KEYLESS_OK) {
        REQUIRE((status == KEYLESS_ERROR_FORMAT || status == KEYLESS_ERROR_RANGE) && !updated, "%d: %s", status,
                error.message);
        require_one_line(error.message);
        return false;
    }
    check_result(updated);
    keyless_free(updated);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    apply((keyless_bytes){data, size});
    return 0;
}

/* Each kind's patch goes to every table, and its own tables must take it. */
void make_seeds(void (*keep)(const void *data, size_t size)) {
    for (unsigned kind = 0; kind < KINDS; kind++) {
        const keyless_bytes patch = make_seed_patch(table_number(kind));
        uint8_t *input = malloc(1 + patch.size);
        REQUIRE(input, "out of memory");
        memcpy(input + 1, patch.data, patch.size);
        for (unsigned number = 0; number < TABLES; number++) {
            input[0] = (uint8_t)('0' + number);
            REQUIRE(number % KINDS != kind || apply((keyless_bytes){input, 1 + patch.size}), "table %u", number);
            keep(input, 1 + patch.size);
        }
        free(input);
        keyless_free_patch(patch);
    }
}
