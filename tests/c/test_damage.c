/* A damaged table that no checksum stops may answer wrongly, but it stays in bounds. */
#include <string.h>
#include <xxhash.h>

#include "support/tables.h"

/* Returns whether the damaged table opened. Its answers may be wrong, but they stay in bounds. */
static bool query_unverified(const uint8_t *bytes, size_t size, const records *keys) {
    keyless_table *table = NULL;
    keyless_error error = {0};
    keyless_status status = keyless_view(bytes, size, KEYLESS_NO_VERIFY, &table, &error);
    if (status != KEYLESS_OK) {
        assert_failure(status, &error, KEYLESS_ERROR_FORMAT);
        return false;
    }
    const keyless_info *info = keyless_describe(table);
    answers result = ask(table, keys);
    for (size_t i = 0; i < keys->count; i++) {
        REQUIRE(info->kind != KEYLESS_MPHF || !result.found[i] || result.values[i] < info->keys, "index out of range");
        keyless_bytes string = keyless_value_bytes(table, result.values[i]);
        uintptr_t offset = (uintptr_t)string.data - (uintptr_t)bytes;
        REQUIRE(string.size == 0 || (offset <= size && string.size <= size - offset), "string out of bounds");
    }
    free_answers(&result);
    keyless_free(table);
    return true;
}

static void a_damaged_table_that_is_not_verified_stays_in_bounds(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 300);
    size_t size = keyless_size_bytes(built.table), opened = 0;
    uint8_t *bytes = serialize(built.table);
    for (size_t i = 0; i < size; i++) {
        uint8_t original = bytes[i];
        bytes[i] = original == 0xff ? 0 : 0xff;
        opened += query_unverified(bytes, size, &built.set);
        bytes[i] = original;
    }
    assert_in_range(opened, 1, size - 1);
    free(bytes);
    free_sample(&built);
}

/* A larger table has more levels. Runs of all zeros, all ones or noise go where single bytes would take too long. */
static void a_table_with_long_runs_of_damage_stays_in_bounds(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 30000);
    records keys = make_records(&case_of(state)->options, 0, 3000);
    size_t size = keyless_size_bytes(built.table), opened = 0;
    uint8_t *bytes = allocate(size, 1);
    for (uint64_t trial = 0; trial < 300; trial++) {
        keyless_serialize(built.table, bytes);
        size_t start = scramble(trial) % size, length = size >> trial % 7;
        for (size_t i = start; i < size && i < start + length; i++)
            bytes[i] = trial % 3 == 2 ? (uint8_t)scramble(i + trial) : 0xff * (trial % 3);
        opened += query_unverified(bytes, size, &keys);
    }
    assert_true(opened > 0);
    free(bytes);
    free_records(&keys);
    free_sample(&built);
}

/* Offsets from docs/format.md, and of the directory's offset in the descriptors of the methods with parts. */
enum { FIELDS_AT = 8, ROOT_AT = 56, HEADER_CHECKSUM_AT = 88, DIRECTORY_AT = 16, WORD = 8 };

static uint64_t word_at(const uint8_t *bytes, size_t at) {
    uint64_t word;
    memcpy(&word, bytes + at, WORD);
    return word;
}

static void repair_checksums(uint8_t *bytes, size_t size) {
    assert_true(size < 1 << 20); /* one chunk */
    uint64_t checksum = XXH3_64bits(bytes, HEADER_CHECKSUM_AT);
    memcpy(bytes + HEADER_CHECKSUM_AT, &checksum, WORD);
    checksum = XXH3_64bits(bytes, size - WORD);
    memcpy(bytes + size - WORD, &checksum, WORD);
}

typedef struct forgery {
    const keyless_table *original;
    records keys;
    size_t opened, refused;
} forgery;

static void try_forgery(forgery *trial, size_t at, size_t width, uint64_t value) {
    size_t size = keyless_size_bytes(trial->original);
    uint8_t *bytes = serialize(trial->original);
    memcpy(bytes + at, &value, width);
    repair_checksums(bytes, size);
    keyless_table *table = NULL;
    bool opened = query_unverified(bytes, size, &trial->keys);
    assert_int_equal(keyless_copy(bytes, size, 0, &table, NULL), opened ? KEYLESS_OK : KEYLESS_ERROR_FORMAT);
    if (opened && keyless_describe(table)->is_mutable) {
        for (size_t i = 0; i < trial->keys.count; i++) (void)try_set(table, &trial->keys, i, ~i, NULL);
        answers result = ask(table, &trial->keys);
        free_answers(&result);
    }
    ++*(opened ? &trial->opened : &trial->refused);
    keyless_free(table);
    free(bytes);
}

/* Gives each field of `width` bytes values near its own, near the file's size, and where arithmetic overflows. */
static void forge_fields(forgery *trial, const uint8_t *bytes, size_t from, size_t to, size_t width) {
    static const unsigned powers[] = {0, 1, 2, 3, 6, 16, 32, 44, 58, 61, 63};
    uint64_t size = keyless_size_bytes(trial->original);
    for (size_t at = from; at + width <= to && at + WORD < size; at += width) {
        uint64_t old = word_at(bytes, at);
        const uint64_t values[] = {old - 1, old + 1, old + 64, old / 2, old * 2, size - 64, size - 8, size, -1, -64};
        for (size_t i = 0; i < COUNT(values); i++) try_forgery(trial, at, width, values[i]);
        for (size_t i = 0; i < COUNT(powers) && powers[i] < 8 * width; i++) {
            try_forgery(trial, at, width, UINT64_C(1) << powers[i]);
            try_forgery(trial, at, width, (UINT64_C(1) << powers[i]) - 1);
        }
    }
}

/* The code of an `entropy`, whose offset is its descriptor's second word, or the filters' entries of a `cascade`. */
static void forge_method_fields(forgery *trial, const uint8_t *bytes, size_t root, keyless_method method) {
    enum { CODE_BYTES = 8 + 3 * 16, FILTERS_AT = 19 * WORD, FILTERS_BYTES = 4 * 16 };
    if (method == KEYLESS_METHOD_CASCADE)
        forge_fields(trial, bytes, root + FILTERS_AT, root + FILTERS_AT + FILTERS_BYTES, WORD);
    if (method != KEYLESS_METHOD_ENTROPY) return;
    size_t code = word_at(bytes, root + WORD);
    for (size_t width = 1; width <= 4; width *= 2) forge_fields(trial, bytes, code, code + CODE_BYTES, width);
}

static void hostile_fields_under_repaired_checksums_stay_in_bounds(void **state) {
    enum { BYTE_FIELDS_END = 24, ROOT_BYTES = 11 * WORD, DIRECTORY_BYTES = 32 };
    static const size_t counts[] = {0, 100, 17000};
    const keyless_options *options = &case_of(state)->options;
    for (size_t i = 0; i < COUNT(counts); i++) {
        sample built = make_full_sample(options, counts[i]);
        forgery trial = {.original = built.table, .keys = make_records(options, 0, 200)};
        uint8_t *bytes = serialize(built.table);
        size_t root = word_at(bytes, ROOT_AT);
        forge_fields(&trial, bytes, FIELDS_AT, BYTE_FIELDS_END, 1);
        forge_fields(&trial, bytes, BYTE_FIELDS_END, HEADER_CHECKSUM_AT, WORD);
        if (root) forge_fields(&trial, bytes, root, root + ROOT_BYTES, WORD);
        if (root) forge_method_fields(&trial, bytes, root, options->method);
        if (root && (options->method == KEYLESS_METHOD_ENTROPY || options->method == KEYLESS_METHOD_RIBBON ||
                     options->method == KEYLESS_METHOD_PEEL || options->method == KEYLESS_METHOD_SPLIT)) {
            size_t directory = word_at(bytes, root + DIRECTORY_AT);
            for (size_t width = 1; width <= WORD; width *= 2)
                forge_fields(&trial, bytes, directory, directory + DIRECTORY_BYTES, width);
        }
        assert_true(trial.opened > 0 && trial.refused > 0);
        free(bytes);
        free_records(&trial.keys);
        free_sample(&built);
    }
}

/* Setting a value could otherwise rewrite an entry of the directory after it has been checked. */
static void a_mutable_peel_whose_directory_lies_in_its_bodies_is_refused(void **state) {
    enum { BODIES_AT = 24, ENTRY_BYTES = 16 };
    keyless_options options = case_of(state)->options;
    options.method = KEYLESS_METHOD_PEEL;
    sample built = make_sample(&options, 1000);
    size_t size = keyless_size_bytes(built.table);
    uint8_t *bytes = serialize(built.table);
    uint64_t root = word_at(bytes, ROOT_AT), bodies = word_at(bytes, root + BODIES_AT);
    memcpy(bytes + bodies, bytes + word_at(bytes, root + DIRECTORY_AT), ENTRY_BYTES);
    repair_checksums(bytes, size);
    assert_true(query_unverified(bytes, size, &built.set));

    memcpy(bytes + root + DIRECTORY_AT, &bodies, WORD);
    repair_checksums(bytes, size);
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(keyless_copy(bytes, size, 0, &table, &error), &error, KEYLESS_ERROR_FORMAT);
    assert_false(query_unverified(bytes, size, &built.set));
    free(bytes);
    free_sample(&built);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(a_damaged_table_that_is_not_verified_stays_in_bounds, EVERY_CASE),
        PROMISE(a_table_with_long_runs_of_damage_stays_in_bounds, EVERY_CASE),
        PROMISE(hostile_fields_under_repaired_checksums_stay_in_bounds, INT_KEYS),
        PROMISE(a_mutable_peel_whose_directory_lies_in_its_bodies_is_refused, MUTABLE | INT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
