/* Every way to open a table gives the same table, and a damaged one is refused. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/files.h"
#include "support/tables.h"

typedef enum way { OPEN, LOAD, VIEW, COPY, WAYS } way;

/* The caller keeps `bytes` until it frees the table. */
static keyless_status try_open(way how, const uint8_t *bytes, size_t size, unsigned flags, keyless_table **table,
                               keyless_error *error) {
    if (how == VIEW) return keyless_view(bytes, size, flags, table, error);
    if (how == COPY) return keyless_copy(bytes, size, flags, table, error);
    write_file("table.kl", bytes, size);
    return (how == OPEN ? keyless_open : keyless_load)("table.kl", flags, table, error);
}

static void assert_is_sample(keyless_table *table, const sample *expected) {
    assert_holds(table, &expected->set);
    assert_same_and_free(table, expected->table);
}

static void every_way_to_open_gives_the_same_table(void **state) {
    for (size_t count = 0; count < 50000; count = 8 * count + 1) {
        sample built = make_sample(&case_of(state)->options, count);
        uint8_t *bytes = serialize(built.table);
        for (way how = 0; how < WAYS; how++) {
            for (unsigned flags = 0; flags <= KEYLESS_NO_VERIFY; flags++) {
                keyless_table *table = NULL;
                ASSERT_OK(try_open(how, bytes, keyless_size_bytes(built.table), flags, &table, &error));
                assert_is_sample(table, &built);
            }
        }
        free(bytes);
        free_sample(&built);
    }
}

static void a_view_works_at_any_alignment(void **state) {
    sample built = make_sample(&case_of(state)->options, 10000);
    size_t size = keyless_size_bytes(built.table);
    for (size_t offset = 0; offset < 64; offset += 1 + offset / 8) {
        uint8_t *buffer = allocate(offset + size, 1);
        keyless_serialize(built.table, buffer + offset);
        keyless_table *table = NULL;
        ASSERT_OK(keyless_view(buffer + offset, size, 0, &table, &error));
        assert_is_sample(table, &built);
        free(buffer);
    }
    free_sample(&built);
}

static void a_copy_outlives_its_buffer_and_a_loaded_table_its_file(void **state) {
    sample built = make_sample(&case_of(state)->options, 10000);
    size_t size = keyless_size_bytes(built.table);
    uint8_t *bytes = serialize(built.table);
    keyless_table *copied = NULL, *loaded = NULL;
    ASSERT_OK(try_open(COPY, bytes, size, 0, &copied, &error));
    ASSERT_OK(try_open(LOAD, bytes, size, 0, &loaded, &error));
    memset(bytes, 0, size);
    assert_int_equal(truncate("table.kl", 0), 0);
    assert_is_sample(copied, &built);
    assert_is_sample(loaded, &built);
    free(bytes);
    free_sample(&built);
}

static void a_table_loads_from_a_pipe(void **state) {
    sample built = make_sample(&case_of(state)->options, 300); /* small enough for the pipe's buffer */
    size_t size = keyless_size_bytes(built.table);
    uint8_t *bytes = serialize(built.table);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes, size), size);
    close(ends[1]);

    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    keyless_table *table = NULL;
    ASSERT_OK(keyless_load(path, 0, &table, &error));
    assert_is_sample(table, &built);
    close(ends[0]);
    free(bytes);
    free_sample(&built);
}

static void a_missing_file_or_a_folder_is_named(void **state) {
    (void)state;
    for (way how = OPEN; how <= LOAD; how++) {
        keyless_table *table = NULL;
        keyless_error error = {0};
        keyless_status status = (how == OPEN ? keyless_open : keyless_load)("missing.kl", 0, &table, &error);
        assert_failure(status, &error, KEYLESS_ERROR_IO);
        assert_int_equal(error.system_error, ENOENT);
        assert_mentions(error.message, "missing.kl");

        status = (how == OPEN ? keyless_open : keyless_load)(".", 0, &table, &error);
        assert_failure(status, &error, KEYLESS_ERROR_IO);
        assert_int_equal(error.system_error, EISDIR);
    }
}

/* The bytes are passed in a buffer of their exact size, so that AddressSanitizer sees a read past its end. */
static keyless_error assert_refused(way how, const void *bytes, size_t size, unsigned flags) {
    uint8_t *exact = memcpy(allocate(size, 1), bytes, size);
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_open(how, exact, size, flags, &table, &error), &error, KEYLESS_ERROR_FORMAT);
    assert_null(table);
    if (how <= LOAD) assert_mentions(error.message, "table.kl");
    free(exact);
    return error;
}

static void a_file_that_is_not_a_table_is_refused(void **state) {
    (void)state;
    static const char text[10000] = "ada\t36\nalan\t41\n";
    for (way how = 0; how < WAYS; how++)
        for (size_t size = 0; size <= sizeof text; size = 3 * size + 1) assert_refused(how, text, size, 0);
    assert_false(keyless_has_magic(text, sizeof text));
    assert_false(keyless_has_magic(text, 0));
}

static void a_later_version_is_refused_as_such(void **state) {
    enum { MAGIC_SIZE = 8 }; /* the version follows the magic number, in every version */
    sample built = make_sample(&case_of(state)->options, 10);
    uint8_t *bytes = serialize(built.table);
    assert_int_equal(bytes[MAGIC_SIZE], keyless_describe(built.table)->format_version);
    bytes[MAGIC_SIZE]++;
    assert_true(keyless_has_magic(bytes, MAGIC_SIZE));
    for (way how = 0; how < WAYS; how++) {
        keyless_error error = assert_refused(how, bytes, keyless_size_bytes(built.table), KEYLESS_NO_VERIFY);
        assert_mentions(error.message, "version");
    }
    free(bytes);
    free_sample(&built);
}

/* A table with every section that the case can have: a map gets string values. */
static sample make_full_sample(void **state, size_t count) {
    keyless_options options = case_of(state)->options;
    sample built = {.set = make_records(&options, 0, count)};
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, 0, count);
    for (size_t i = 0; i < count; i++) set_record(&texts, i, i % 5, 0);
    if (options.kind == KEYLESS_MAP) {
        options.value_type = KEYLESS_VALUE_TEXT;
        built.set.strings = texts.keys_bytes;
    }
    built.table = build(&options, &built.set);
    built.set.strings = NULL;
    free_records(&texts);
    return built;
}

/* Views see every position. The slower ways share that code, and take turns on a part of them. */
static void assert_refused_at(size_t position, const void *bytes, size_t size, unsigned flags) {
    assert_refused(VIEW, bytes, size, flags);
    if (position % 5 == 0) assert_refused(position / 5 % WAYS, bytes, size, flags);
}

static void a_file_cut_at_any_length_is_refused(void **state) {
    sample built = make_full_sample(state, 300);
    size_t size = keyless_size_bytes(built.table);
    uint8_t *bytes = allocate(size + 1, 1);
    keyless_serialize(built.table, bytes);
    for (unsigned flags = 0; flags <= KEYLESS_NO_VERIFY; flags++)
        for (size_t length = 0; length < size; length++) assert_refused_at(length, bytes, length, flags);
    assert_refused(OPEN, bytes, size + 1, 0);
    free(bytes);
    free_sample(&built);
}

static void a_file_with_any_byte_changed_is_refused(void **state) {
    for (size_t count = 0; count <= 300; count += 300) {
        sample built = make_full_sample(state, count);
        size_t size = keyless_size_bytes(built.table);
        uint8_t *bytes = serialize(built.table);
        for (size_t i = 0; i < size; i++) {
            uint8_t change = 1 << scramble(i) % 8;
            bytes[i] ^= change;
            assert_refused_at(i, bytes, size, 0);
            bytes[i] ^= change;
        }
        free(bytes);
        free_sample(&built);
    }
}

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
    sample built = make_full_sample(state, 300);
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
    sample built = make_full_sample(state, 30000);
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

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(every_way_to_open_gives_the_same_table, EVERY_CASE),
        PROMISE(a_view_works_at_any_alignment, EVERY_CASE),
        PROMISE(a_copy_outlives_its_buffer_and_a_loaded_table_its_file, LEADING),
        PROMISE(a_table_loads_from_a_pipe, LEADING),
        PROMISE(a_missing_file_or_a_folder_is_named, ONCE),
        PROMISE(a_file_that_is_not_a_table_is_refused, ONCE),
        PROMISE(a_later_version_is_refused_as_such, ONCE),
        PROMISE(a_file_cut_at_any_length_is_refused, INT_KEYS),
        PROMISE(a_file_with_any_byte_changed_is_refused, INT_KEYS),
        PROMISE(a_damaged_table_that_is_not_verified_stays_in_bounds, EVERY_CASE),
        PROMISE(a_table_with_long_runs_of_damage_stays_in_bounds, EVERY_CASE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
