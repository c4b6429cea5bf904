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

/* Views see every position. The slower ways share that code, and take turns on a part of them. */
static void assert_refused_at(size_t position, const void *bytes, size_t size, unsigned flags) {
    assert_refused(VIEW, bytes, size, flags);
    if (position % 5 == 0) assert_refused(position / 5 % WAYS, bytes, size, flags);
}

static void a_file_cut_at_any_length_is_refused(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 300);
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
        sample built = make_full_sample(&case_of(state)->options, count);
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
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
