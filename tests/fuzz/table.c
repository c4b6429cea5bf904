/* An input is a table file. Its size and checksums are repaired, so that only the checks of its layout can refuse it.
 */
#include "fuzz.h"
#include "inline_reader.h"
#include "read/format.h"
#include "seeds.h"

static void repair(uint8_t *bytes, size_t size) {
    kl_header header;
    if (size < sizeof header + KL_TRAILER_BYTES) return;
    memcpy(&header, bytes, sizeof header);
    header.size = size;
    header.checksum = kl_header_checksum(&header);
    memcpy(bytes, &header, sizeof header);
    kl_put(bytes + size - KL_TRAILER_BYTES, kl_sum_chunks(bytes, size - KL_TRAILER_BYTES));
}

/* In a forged table, the cells may lie over the sections that lead to them. */
static void change_a_copy(const uint8_t *bytes, size_t size) {
    enum { CHANGES = 40 };
    keyless_table *table;
    keyless_error error;
    REQUIRE(keyless_copy(bytes, size, 0, &table, &error) == KEYLESS_OK, "%s", error.message);
    const uint64_t mask = kl_low_mask(keyless_describe(table)->value_bits) >> 1;
    for (size_t id = 0; id < CHANGES; id++) {
        const keyless_status status = set_by_id(table, id, ~id & mask);
        REQUIRE(status == KEYLESS_OK || status == KEYLESS_ERROR_ABSENT || status == KEYLESS_ERROR_RANGE, "%d", status);
    }
    check_lookups(table);
    keyless_free(table);
}

/* Returns a digest of the answers, or 0 if the table is refused. */
static uint64_t query(const uint8_t *bytes, size_t size, bool is_portable) {
    keyless_table *table;
    keyless_error error;
    use_portable_kernels(is_portable);
    if (keyless_view(bytes, size, 0, &table, &error) != KEYLESS_OK) {
        REQUIRE(error.status == KEYLESS_ERROR_FORMAT && !table, "%s", error.message);
        require_one_line(error.message);
        return 0;
    }
    const uint64_t digest = check_lookups(table) << 1 | 1;
    if (keyless_describe(table)->is_mutable) change_a_copy(bytes, size);
    keyless_free(table);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = duplicate(data, size);
    repair(bytes, size);
    REQUIRE(query(bytes, size, true) == query(bytes, size, false), "the kernels disagree");
#ifdef WITH_INLINE_READER
    keyless_table *table;
    keyless_view(bytes, size, 0, &table, NULL);
    compare_with_inline_reader(bytes, size, table);
    keyless_free(table);
#endif
    free(bytes);
    return 0;
}

static void keep_and_free(keyless_table *table, void (*keep)(const void *data, size_t size)) {
    void *bytes = serialize(table);
    keep(bytes, keyless_size_bytes(table));
    free(bytes);
    keyless_free(table);
}

static void keep_with_update(keyless_table *table, void (*keep)(const void *data, size_t size)) {
    enum { MOST_KEYS = 70 };
    const keyless_info *info = keyless_describe(table);
    if (info->kind != KEYLESS_MPHF && info->keys <= MOST_KEYS) keep_and_free(update_seed(table), keep);
    keep_and_free(table, keep);
}

/* Each column alone, and then all together. The text makes a dictionary, and the bytes lie in their slots. */
static void make_column_seeds(void (*keep)(const void *data, size_t size)) {
    static const keyless_column columns[] = {
        {.name = "flag", .dtype = KEYLESS_DTYPE_BOOL},
        {.name = "count", .dtype = KEYLESS_DTYPE_INT16},
        {.name = "weight", .dtype = KEYLESS_DTYPE_FLOAT32},
        {.name = "city", .dtype = KEYLESS_DTYPE_TEXT},
        {.name = "link", .dtype = KEYLESS_DTYPE_BYTES},
        {.name = "since", .dtype = KEYLESS_DTYPE_TIMESTAMP, .scale = 6, .time_zone = "UTC"},
        {.name = "price", .dtype = KEYLESS_DTYPE_DECIMAL, .scale = 2, .precision = 20},
        {.name = "uuid", .dtype = KEYLESS_DTYPE_UUID},
        {.name = "vector", .dtype = KEYLESS_DTYPE_UINT16, .length = 3},
    };
    for (unsigned key_count = 1; key_count <= 2; key_count++) {
        for (size_t i = 0; i < COUNT(columns); i++)
            keep_with_update(build_column_seed(key_count, columns + i, 1), keep);
        keep_with_update(build_column_seed(key_count, columns, COUNT(columns)), keep);
    }
}

void make_seeds(void (*keep)(const void *data, size_t size)) {
    static const keyless_options shapes[] = {
        {.kind = KEYLESS_MPHF},
        {.kind = KEYLESS_MPHF, .fp_rate = 0.25},
        {.kind = KEYLESS_MPHF, .levels = 2, .rank_interval = 64},
        {.kind = KEYLESS_FILTER},
        {.kind = KEYLESS_FILTER, .fp_rate = 0x1p-60},
        {.kind = KEYLESS_FILTER, .fp_rate = 0.5, .has_exclusions = true},
        {.kind = KEYLESS_MAP, .value_type = KEYLESS_VALUE_UINT, .fp_rate = 1},
        {.kind = KEYLESS_MAP, .value_type = KEYLESS_VALUE_TEXT, .fp_rate = 0.125},
        {.kind = KEYLESS_MAP, .value_type = KEYLESS_VALUE_UINT, .fp_rate = 0.25, .is_mutable = true, .value_bits = 9},
    };
    static const size_t counts[] = {0, 3, 70, 2000, KEYS_FOR_A_LEVEL};
    static const keyless_key_type key_types[] = {KEYLESS_KEY_INT, KEYLESS_KEY_TEXT, KEYLESS_KEY_INT, KEYLESS_KEY_HEX,
                                                 KEYLESS_KEY_KMER};
    size_t made = 0;
    for (keyless_method method = KEYLESS_METHOD_SWEEP; keyless_method_name(method); method++) {
        for (size_t i = 0; i < COUNT(shapes) * COUNT(counts); i++) {
            const size_t count = counts[i % COUNT(counts)];
            if (count == KEYS_FOR_A_LEVEL && method > KEYLESS_METHOD_SLOTS) continue;
            keyless_options options = shapes[i / COUNT(counts)];
            options.size = sizeof options;
            options.threads = 1;
            options.method = method;
            options.key_type = key_types[(made + made / COUNT(counts)) % COUNT(key_types)];
            options.kmer_length = options.key_type != KEYLESS_KEY_KMER ? 0 : made % 2 ? 21 : 40;
            keyless_table *table = build_seed(&options, count);
            if (!table) continue;
            keep_with_update(table, keep);
            made++;
        }
    }
    make_column_seeds(keep);
}
